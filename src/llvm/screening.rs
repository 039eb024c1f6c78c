//! Which of the attributes and module flags that Frazil does not act on must be refused, and which may be dropped.
//!
//! The lists name all that the code generators of LLVM 15 to 22 act on for our targets. A front end may invent other
//! names, which `llc` ignores. Of those, any that sounds like a safeguard is refused too, in case it is a newer LLVM's.

/// Stands for an attribute whose number in bitcode is none of LLVM 22's.
pub const UNKNOWN_ATTRIBUTE: &str = "unknown";

/// Attributes of a function or variable that the back end would have to implement, and does not.
const ATTRIBUTES: &str = "
    bss-section data-section implicit-section-name relro-section rodata-section
    fentry-call function-instrument mnop-mcount mrecord-mcount xray-instruction-threshold
    fn_ret_thunk_extern zero-call-used-regs cmse_nonsecure_entry branch-target-enforcement
    interrupt no_caller_saved_registers use-soft-float unknown
";
const FLAGS: &str = "branch-target-enforcement function_return_thunk_extern indirect_branch_cs_prefix";

/// Parts of the names of safeguards, and of whatever else changes a function's entry, exit or stack.
const WARNING_SIGNS: &str = "
    auth cf- cfi guard harden instrument memtag patch probe protect retpoline sanitize secur shadow sign- stack thunk
";
/// Names with such a part that ask nothing of the back end, or less than it does anyway. Sanitizers other than those
/// that tag memory have done their work in the optimizer.
const HARMLESS: &str = "
    probe-stack stack-probe-size
    stack-protector-buffer-size no-stack-arg-probe no-realign-stack warn-stack-size no_sanitize_memory
    disable_sanitizer_instrumentation nosanitize_address nosanitize_bounds nosanitize_coverage nosanitize_hwaddress
    nosanitize_memory nosanitize_thread sanitize_address sanitize_alloc_token sanitize_hwaddress sanitize_memory
    sanitize_numerical_stability sanitize_realtime sanitize_realtime_blocking sanitize_thread sanitize_type
    sanitize_thread_no_checking_at_run_time cfi-canonical-jump-table cfi-normalize-integers cfguard hybrid_patchable
";
/// Values with which an attribute asks for nothing.
const INERT: [&[u8]; 5] = [b"false", b"0", b"none", b"skip", b"xray-never"];

fn lists(list: &str, name: &[u8]) -> bool {
    list.split_ascii_whitespace().any(|listed| listed.as_bytes() == name)
}

fn sounds_like_safeguard(name: &[u8]) -> bool {
    let has = |sign: &str| name.windows(sign.len()).any(|part| part == sign.as_bytes());
    WARNING_SIGNS.split_ascii_whitespace().any(has) && !lists(HARMLESS, name)
}

pub fn refuses_attribute(name: &[u8], value: &[u8]) -> bool {
    !name.is_empty() && !INERT.contains(&value) && (lists(ATTRIBUTES, name) || sounds_like_safeguard(name))
}

/// `value` is the flag's number, if it has one.
pub fn refuses_flag(name: &[u8], value: Option<i64>) -> bool {
    let moves_guard = name.starts_with(b"stack-protector-guard");
    moves_guard || value != Some(0) && (lists(FLAGS, name) || sounds_like_safeguard(name))
}
