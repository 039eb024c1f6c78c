//! `-rule-coverage` and `-dump-html`.

use std::collections::HashMap;

use frazil::target::BUILT_IN;

use super::Folder;

const FUNCTION: &str = "</title><img src=x onerror=injected=1>&amp;'";
const MODULE: &str = r#"
define i32 @"</title><img src=x onerror=injected=1>&amp;'"(i128 %wide, i32 %n) {
entry:
  %low = trunc i128 %wide to i32
  br label %loop
loop:
  %sum = phi i32 [ %low, %entry ], [ %next, %loop ]
  %"</script><i>\22 product" = mul i32 %sum, %n
  %next = xor i32 %"</script><i>\22 product", %low
  %again = icmp ult i32 %next, 1000
  br i1 %again, label %loop, label %done
done:
  call void @"<i>v1 %0"()
  ret i32 %next
}
declare void @"<i>v1 %0"()

define double @remainders(double %a, double %b) {
  %c = frem double %a, %b
  %d = frem double %c, %b
  ret double %d
}
define double @remainder(double %a, double %b) {
  %c = frem double %a, %b
  ret double %c
}
"#;

/// Opens `frazil.html` in Chromium with `browser.js`, and gives what that saw.
fn browse(folder: &Folder) -> HashMap<String, String> {
    let page = String::from_utf8(folder.read("frazil.html")).unwrap();
    std::fs::write(folder.path("test.html"), format!("{page}<script>{}</script>", include_str!("browser.js"))).unwrap();
    let output = folder.output(
        "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
         --disable-component-update --disable-sync --user-data-dir=\"$(mktemp -d -p .)\" --window-size=1600,900 \
         $([ \"$(id -u)\" = 0 ] && echo --no-sandbox) --dump-dom \"file://$PWD/test.html\"",
    );
    assert!(!output.contains("<main>"), "the script did not finish:\n{output}");
    let decode = |text: &str| {
        let text = text.replace("&amp;", "&");
        let mut parts = text.split('%');
        let first = parts.next().unwrap().to_owned();
        parts.fold(first, |all, part| {
            format!("{all}{}{}", u8::from_str_radix(&part[..2], 16).unwrap() as char, &part[2..])
        })
    };
    output
        .lines()
        .filter_map(|line| line.split_once(":%20"))
        .map(|(what, value)| (decode(what), decode(value)))
        .collect()
}

#[test]
fn a_click_follows_a_value_through_the_passes() {
    for machine in BUILT_IN {
        let folder = Folder::with("in.ll", MODULE);
        std::fs::write(folder.path("name"), FUNCTION).unwrap();
        let environment = if machine.name == "arm32" { "gnueabihf" } else { "gnu" };
        let compile = format!("frazil -mtriple={}-linux-{environment} in.ll", machine.architectures[0]);
        folder.output(&format!("{compile} -o plain.o && {compile} -o out.o -dump-html \"$(cat name)\""));
        assert_eq!(folder.read("out.o"), folder.read("plain.o"));

        let seen = browse(&folder);
        let holds = |what: &str, test: &dyn Fn(&str) -> bool| {
            assert!(test(&seen[what]), "{what} of {}: {seen:#?}", machine.name)
        };
        for (what, value) in [
            ("name", FUNCTION),
            ("injected", "0"),
            ("nodes", "3"),
            ("painted", "true"),
            ("cleared", "0"),
            ("from a node", "b1 n1"),
            ("folded", "0"),
        ] {
            holds(what, &|seen| seen == value);
        }
        // Legalization renumbers the value, and keeps its name.
        for pass in ["read", "legalize", "from a bar"] {
            holds(pass, &|seen| seen.split_once('.').unwrap().1 == r#""</script><i>\" product""#);
        }
        let (vreg, register) = seen["regalloc"].split_once(':').unwrap();
        holds("select", &|seen| seen == vreg);
        holds("emit", &|seen| seen == register);
        holds("bars", &|seen| seen.starts_with(&format!("{vreg} in ")));
        holds("made", &|seen| seen.contains("mul") && seen.contains(".spec:"));

        // A relocated field is zero on the page, and may hold its addend in the object.
        let digits = seen["bytes"].as_bytes().chunks(2).map(|pair| str::from_utf8(pair).unwrap());
        let code: Vec<_> = digits.map(|pair| u8::from_str_radix(pair, 16).unwrap()).collect();
        let is_code = |window: &[u8]| code.iter().zip(window).all(|(&shown, &byte)| shown == byte || shown == 0);
        holds("bytes", &|_| code.iter().filter(|&&byte| byte != 0).count() > 20);
        holds("bytes", &|_| folder.read("out.o").windows(code.len()).any(is_code));
    }
}

#[test]
fn an_unknown_function_gets_suggestions_and_no_page() {
    let folder = Folder::with("in.ll", MODULE);
    let message = folder.error("frazil in.ll -o out.o -dump-html=remaindr");
    assert!(message.contains("no function `remaindr`; the nearest: `remainder`, `remainders`"), "{message}");
    assert!(!folder.path("frazil.html").exists() && !folder.path("out.o").exists());
}

#[test]
fn the_page_of_a_function_that_fails_shows_how_far_it_came() {
    let folder = Folder::with(
        "in.ll",
        "define void @f() {\n  call void asm sideeffect \"<b>\", \"{nowhere}\"(i32 0)\n  ret void\n}\n",
    );
    let message = folder.error("frazil in.ll -o out.o -dump-html=f -dump-html-file=f.html");
    let page = String::from_utf8(folder.read("f.html")).unwrap();
    assert!(
        page.contains("id=\"error\"") && page.contains("not supported") && !page.contains("<b>"),
        "{message}{page}"
    );
    assert!(!page.contains("id=\"emit\""));
}

#[test]
fn rule_coverage_counts_alike_on_any_number_of_threads() {
    let folder = Folder::with("in.ll", MODULE);
    let [report, threaded] =
        [1, 3].map(|threads| folder.output(&format!("frazil in.ll -o out.o -rule-coverage -threads={threads} 2>&1")));
    assert_eq!(report, threaded);
    let words = report.split_whitespace().collect::<Vec<_>>().join(" ");
    let tables =
        ["a library call 3 frem<f64> library call specs/common/floats.spec:", "Frazil added 3 fmod", "mul<i32>"];
    assert!(tables.iter().all(|part| words.contains(part)), "{report}");
}
