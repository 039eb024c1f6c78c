//! Each symbol lies in the section that `llc` picks, and has the same binding, type and size.

use frazil_harness::toolchain::ORACLE_LLVM;

use crate::Folder;

const MODULE: &str = r#"
source_filename = "folder/in.c"
target triple = "x86_64-linux-gnu"
$shared = comdat any
@data = global i32 1
@zeros = global [9 x i8] zeroinitializer
@local_zeros = internal global i64 0
@constant = constant i32 0
@common = common global i32 0, align 16
@string = internal unnamed_addr constant [3 x i8] c"ab\00"
@wide_string = internal unnamed_addr constant [3 x i16] [i16 1, i16 2, i16 0], align 2
@number = internal unnamed_addr constant double 1.5
@pointer = constant ptr @data
@near = dso_local constant i32 trunc (i64 sub (i64 ptrtoint (ptr @string to i64), i64 ptrtoint (ptr @near to i64)) to i32)
@thread_data = thread_local global i32 1
@thread_zeros = hidden thread_local global i32 0
@shared = linkonce_odr global i32 0, comdat
@named = protected global i32 0, section "set"
@kept = weak constant i8 1
@alias = alias i32, getelementptr (i8, ptr @data, i64 1)
@llvm.used = appending global [1 x ptr] [ptr @kept], section "llvm.metadata"
define void @function() {
  ret void
}
define linkonce_odr void @member() comdat($shared) {
  ret void
}
"#;

#[test]
fn symbols_lie_where_llc_puts_them() {
    let folder = Folder::with("in.ll", MODULE);
    let symbols = |compiler: &str, options: &str| {
        let listing = folder.output(&format!("{compiler} {options} -filetype=obj in.ll && objdump -t in.o"));
        let entries = listing.lines().filter(|line| line.contains('\t') && !line.contains(" d  "));
        // A line starts with the address. The size of a function is the code generator's affair.
        let mut entries: Vec<_> = entries
            .map(|line| match line[17..].split_once('\t').unwrap() {
                (kind, rest) if kind.contains(" F ") => format!("{kind}{}", &rest[16..]),
                _ => line[17..].to_owned(),
            })
            .collect();
        entries.sort();
        entries.join("\n")
    };
    for model in ["static", "pic"] {
        for apart in ["", "-function-sections -data-sections"] {
            let options = format!("-relocation-model={model} {apart}");
            let (own, theirs) = (symbols("frazil", &options), symbols(&format!("llc-{ORACLE_LLVM}"), &options));
            let theirs: Vec<_> = theirs.lines().filter(|line| !line.contains(" .L")).collect();
            assert_eq!(own.lines().collect::<Vec<_>>(), theirs, "{options}");
        }
    }
}
