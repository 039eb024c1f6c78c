//! Shrinks a program for as long as it stays valid, defined and failing.

use std::collections::HashSet;
use std::ops::Range;

use crate::Result;

/// The fewest seeds, found by halving, of which `fails` still holds.
pub fn seeds(mut seeds: &[u64], mut fails: impl FnMut(&[u64]) -> Result<bool>) -> Result<&[u64]> {
    while seeds.len() > 1 {
        seeds = match seeds.split_at(seeds.len() / 2) {
            (first, _) if fails(first)? => first,
            (_, second) if fails(second)? => second,
            _ => break,
        };
    }
    Ok(seeds)
}

/// Drops whole functions and runs of instructions, ever shorter ones. Zero takes the place of their results. In the
/// end single instructions give way to their operands.
pub fn lines(text: &str, mut fails: impl FnMut(&str) -> Result<bool>) -> Result<String> {
    let mut lines: Vec<String> = text.lines().map(String::from).collect();
    let mut adopt = |lines: &mut Vec<String>, shorter: Vec<String>| {
        let is_adopted = shorter.len() < lines.len() && fails(&shorter.join("\n"))?;
        if is_adopted {
            *lines = shorter;
        }
        Result::Ok(is_adopted)
    };
    for length in [256, 64, 16, 4, 1, 1] {
        for start in (0..lines.len()).step_by(length).rev() {
            let shorter = without(&lines, start..start + length, "zeroinitializer");
            adopt(&mut lines, shorter)?;
        }
        for start in (0..lines.len()).rev() {
            if lines.get(start).is_some_and(|line| line.starts_with("define")) {
                let rest = lines[start..].iter().skip_while(|line| *line != "}").skip(1);
                let shorter = lines[..start].iter().chain(rest).cloned().collect();
                adopt(&mut lines, shorter)?;
            }
        }
    }
    for index in (0..lines.len()).rev() {
        let line = lines[index].clone();
        for operand in line.trim_start().split(is_separator).skip(1).filter(|word| word.starts_with("%v")) {
            let shorter = without(&lines, index..index + 1, operand);
            if adopt(&mut lines, shorter)? {
                break;
            }
        }
    }
    Ok(lines.join("\n") + "\n")
}

/// The lines without the instructions in `range` that end no block.
fn without(lines: &[String], range: Range<usize>, substitute: &str) -> Vec<String> {
    let is_dropped = |index: usize| {
        let opcode = lines[index].strip_prefix("  ").and_then(|line| line.split(' ').next());
        range.contains(&index) && opcode.is_some_and(|opcode| !["br", "switch", "indirectbr", "ret"].contains(&opcode))
    };
    let dropped = (0..lines.len()).filter(|&index| is_dropped(index));
    let names: HashSet<_> = dropped.filter_map(|index| Some(lines[index].trim_start().split_once(" = ")?.0)).collect();
    let replace = |piece: &str| match piece.trim_end_matches(is_separator) {
        word if names.contains(word) => piece.replacen(word, substitute, 1),
        _ => piece.to_owned(),
    };
    let kept = (0..lines.len()).filter(|&index| !is_dropped(index));
    kept.map(|index| lines[index].split_inclusive(is_separator).map(replace).collect()).collect()
}

fn is_separator(character: char) -> bool {
    " ,()[]".contains(character)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_the_failure_needs_is_left() {
        let text = "f {\n  %v1 = add %v0, 1\n  %v10 = mul %v1, %v1\n  store %v1\n  ret %v10\n}";
        let reduced = super::lines(text, |text| Ok(text.contains("mul %v") && text.contains("ret %v10")));
        assert_eq!(reduced.unwrap(), "f {\n  %v10 = mul %v0, %v0\n  ret %v10\n}\n");
        assert_eq!(super::seeds(&[1, 2, 3, 4, 5], |seeds| Ok(seeds.contains(&4))).unwrap(), [4]);
    }
}
