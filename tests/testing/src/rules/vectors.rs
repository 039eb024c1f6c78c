//! Tests of vectors of every shape, which the legalizer takes apart before any rule sees them.
//!
//! Operations are held to the interpreter, which runs them as they were read. Calls are held to `llc`: each
//! compiler's callers call the other's callees.

use std::fmt::Write;

use fastrand::Rng;
use frazil::ir::{Type, Value};
use frazil::options::Level;
use frazil::target::{Features, Machine, VectorPassing};

use super::case::{Case, Cell, Content};
use super::program::{self, Outcome, Runnable};
use super::setting::Setting;
use super::text::{self, place, spelled};
use super::trial::{self, Trial};
use crate::{Report, Result, Target};

/// The room for each of the operands `%a`, `%b` and `%c`, and for the result `%r` after them.
const STRIDE: usize = 64;
const TRIALS: usize = 4;

fn shapes(lanes: &[Type], counts: &[u32]) -> Vec<Type> {
    let all = lanes.iter().flat_map(|&lane| counts.iter().filter_map(move |&count| Type::vector(lane, count)));
    all.filter(|ty| ty.lanes() * ty.lane().bits().next_power_of_two().max(8) <= 8 * STRIDE as u32).collect()
}

fn odd_lane() -> Type {
    Type::integer(24).expect("24 bits are few")
}

/// No features, each of those that bring more vector operations, and all of them.
fn feature_sets(machine: &Machine) -> Vec<(u64, u64)> {
    let brought = machine.vector_operations.iter().map(|known| known.features).filter(|&any| any != u64::MAX);
    let least: std::collections::BTreeSet<_> = brought.map(|any| 1 << any.trailing_zeros()).collect();
    let switches = least.iter().sum();
    let sets = least.iter().map(|&bit| (bit, bit));
    std::iter::once((switches, 0)).chain(sets).chain([(switches, switches)]).collect()
}

/// Runs one in `share` of the operations.
pub fn test(target: &Target<'_>, share: usize, report: &mut Report) -> Result<()> {
    let (machine, mut rng, mut count) = (target.machine, Rng::with_seed(share as u64), 0);
    let lanes = [Type::I1, Type::I8, Type::I16, odd_lane(), Type::I32, Type::I64, Type::F32, Type::F64];
    for (turn, (switches, wanted)) in feature_sets(machine).into_iter().enumerate() {
        let mut all = Vec::new();
        for ty in shapes(&lanes, &[1, 2, 3, 4, 7, 8, 12, 16, 32]) {
            all.extend(operations(&mut rng, ty).into_iter().map(|(result, text)| (ty, result, text)));
        }
        all.retain(|_| rng.usize(..share) == 0);
        let pic = if turn % 2 == 0 { 0 } else { Features::PIC };
        let setting = Setting::new(machine, switches, wanted | pic, if turn == 2 { Level::Om1 } else { Level::O2 });
        count += compare_with_interpreter(target, &all, &setting, &mut rng, report)?;
    }
    let convention = machine.convention(frazil::ir::Convention::C)?;
    let calls = if convention.vectors == VectorPassing::Refused { 0 } else { compare_calls(target, share, report)? };
    report.summary = format!("{count} operations on vectors, and {calls} signatures");
    Ok(())
}

/// Code that computes `%r` from `%a`, `%b` and `%c` of type `ty`, each with the type of `%r`. `$T` stands for `ty`,
/// `$L` for its lane, and `$M` for its mask.
fn operations(rng: &mut Rng, ty: Type) -> Vec<(Type, String)> {
    let (mut all, lanes, lane) = (Vec::new(), ty.lanes(), ty.lane());
    let like = |lane| Type::vector(lane, lanes).expect("the lane is common");
    let (mask, suffix) = (like(Type::I1), format!("v{lanes}{lane}"));
    let mut add = |result: Type, names: &str, text: &str| {
        let text = text.replace("$T", &spelled(ty)).replace("$L", &spelled(lane)).replace("$M", &spelled(mask));
        let text = text.replace("$R", &spelled(result)).replace("$S", &suffix).replace("; ", "\n");
        all.extend(names.split(' ').map(|name| (result, text.replace("NAME", name))));
    };
    let mut constant = |range: std::ops::Range<i64>| {
        format!(
            "<{}>",
            Vec::from_iter((0..lanes).map(|_| format!("$L {}", lane.wrap(rng.i64(range.clone()))))).join(", ")
        )
    };
    let (compare, bits) = (if lane.is_float() { "fcmp olt" } else { "icmp slt" }, i64::from(lane.bits()));
    add(ty, "", "%r = load $T, ptr %b.at, align 1");
    if lane.is_integer() {
        add(ty, "", &format!("store $T {}, ptr %a.at, align 1; %r = load $T, ptr %a.at, align 1", constant(-300..300)));
        add(mask, "ult ugt ule sgt", &format!("%r = icmp NAME $T %a, {}", constant(-300..300)));
        add(ty, "add sub mul and or xor", "%r = NAME $T %a, %b");
        add(ty, "add mul and", &format!("%r = NAME $T %a, {}", constant(-300..300)));
        add(ty, "udiv urem", "%d = or $T %b, splat ($L 1); %r = NAME $T %a, %d");
        for divisor in [2, 3, 4, 7, 10, 127].into_iter().filter(|_| bits > 1) {
            add(ty, "udiv sdiv urem srem", &format!("%r = NAME $T %a, splat ($L {divisor})"));
        }
        add(mask, "eq ne ult uge ugt ule slt sge sgt sle", "%r = icmp NAME $T %a, %b");
        add(ty, "smin smax umin umax uadd.sat sadd.sat usub.sat ssub.sat", "%r = call $T @llvm.NAME.$S($T %a, $T %b)");
        add(ty, "abs ctlz cttz", "%r = call $T @llvm.NAME.$S($T %a, i1 false)");
        add(ty, if bits % 16 == 0 { "ctpop bswap" } else { "ctpop" }, "%r = call $T @llvm.NAME.$S($T %a)");
        add(lane, "add mul and or xor smin umax", "%r = call $L @llvm.vector.reduce.NAME.$S($T %a)");
    } else {
        add(ty, "fadd fsub fmul fdiv", "%r = NAME $T %a, %b");
        add(ty, "fneg", "%r = NAME $T %a");
        add(ty, "fabs sqrt floor", "%r = call $T @llvm.NAME.$S($T %a)");
        add(ty, "copysign minnum maxnum", "%r = call $T @llvm.NAME.$S($T %a, $T %b)");
        add(mask, "oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une", "%r = fcmp NAME $T %a, %b");
    }
    let splat =
        "%i = insertelement $T poison, $L %x, i32 0; %s = shufflevector $T %i, $T poison, <$N x i32> zeroinitializer";
    let splat = splat.replace("$N", &lanes.to_string());
    if lane.is_integer() && bits > 1 {
        let (shifts, amounts) = ("shl lshr ashr", format!("%n = urem $T %b, splat ($L {bits})"));
        add(ty, shifts, &format!("{amounts}; %r = NAME $T %a, %n"));
        add(ty, shifts, &format!("{amounts}; %x = extractelement $T %n, i32 0; {splat}; %r = NAME $T %a, %s"));
        add(ty, shifts, &format!("%r = NAME $T %a, {}", constant(0..bits)));
        for amount in [1, bits / 2 + 1, bits - 1] {
            add(ty, shifts, &format!("%r = NAME $T %a, splat ($L {amount})"));
            add(ty, "fshl fshr", &format!("%r = call $T @llvm.NAME.$S($T %a, $T %b, $T splat ($L {amount}))"));
        }
    }
    let compared = format!("%m = {compare} $T %a, %b");
    let whole = Type::integer(lanes).expect("there are few lanes");
    add(ty, "", &format!("{compared}; %r = select $M %m, $T %b, $T %c"));
    add(ty, "", &format!("{compared}; %r = select $M %m, $T zeroinitializer, $T %c"));
    add(ty, "", &format!("{compared}; %one = extractelement $M %m, i32 0; %r = select i1 %one, $T %b, $T %c"));
    add(whole, "", &format!("{compared}; %r = bitcast $M %m to $R"));
    add(ty, "", &format!("%x = extractelement $T %a, i32 {}; {splat}; %r = freeze $T %s", lanes - 1));
    let index = format!("%raw = load i8, ptr %c.at; %n = urem i8 %raw, {lanes}");
    add(lane, "", &format!("{index}; %r = extractelement $T %a, i8 %n"));
    for (at, base) in [("%n", "%a"), ("0", "zeroinitializer"), (&rng.u32(..lanes).to_string(), "%a")] {
        add(
            ty,
            "",
            &format!("{index}; %x = extractelement $T %b, i32 0; %r = insertelement $T {base}, $L %x, i8 {at}"),
        );
    }
    if lane.bits().is_power_of_two() && bits >= 8 {
        let (load, store) = ("call $T @llvm.masked.NAME", "%r = load $T, ptr %c.at, align 1");
        let spread = format!(
            "%steps = call <{lanes} x i32> @llvm.stepvector.v{lanes}i32(); %back = sub <{lanes} x i32> splat (i32 {}), %steps; %p = getelementptr $L, ptr %c.at, <{lanes} x i32> %back",
            lanes - 1
        );
        add(ty, "load expandload", &format!("{compared}; %r = {load}.$S(ptr %c.at, $M %m, $T %a)"));
        add(
            ty,
            "store compressstore",
            &format!("{compared}; call void @llvm.masked.NAME.$S($T %a, ptr %c.at, $M %m); {store}"),
        );
        add(ty, "gather", &format!("{compared}; {spread}; %r = {load}.$S(<{lanes} x ptr> %p, $M %m, $T %a)"));
        add(
            ty,
            "",
            &format!(
                "{compared}; {spread}; call void @llvm.masked.scatter.$S($T %a, <{lanes} x ptr> %p, $M %m); {store}"
            ),
        );
    }
    let fits = |other: &Type| !shapes(&[other.lane()], &[other.lanes()]).is_empty();
    for to in
        [Type::I1, Type::I8, Type::I16, Type::I32, Type::I64, Type::F32, Type::F64].map(like).into_iter().filter(fits)
    {
        let names = match (lane.is_float(), to.lane().is_float(), to.bits() > ty.bits()) {
            _ if to == ty => continue,
            (false, false, widens) => {
                if widens {
                    "zext sext"
                } else {
                    "trunc"
                }
            }
            (true, true, widens) => {
                if widens {
                    "fpext"
                } else {
                    "fptrunc"
                }
            }
            (false, true, _) => "sitofp uitofp",
            (true, false, _) if to == mask => continue,
            (true, false, _) => {
                let small = format!(
                    "%bytes = load <{lanes} x i8>, ptr %a.at; %small = lshr <{lanes} x i8> %bytes, splat (i8 1)"
                );
                add(
                    to,
                    "fptosi fptoui",
                    &format!("{small}; %f = uitofp <{lanes} x i8> %small to $T; %r = NAME $T %f to $R"),
                );
                continue;
            }
        };
        add(to, names, "%r = NAME $T %a to $R");
        if to.lane().is_integer() && to != mask {
            // Masks of two widths meet, in an operation and at a phi.
            let other = format!("{compared}; %w = load $R, ptr %c.at, align 1; %k = icmp sgt $R %w, zeroinitializer");
            add(to, "zext sext", &format!("{other}; %both = xor $M %m, %k; %r = NAME $M %both to $R"));
            let fork = "%one = extractelement $M %k, i32 0; br i1 %one, label %side, label %join; side:; br label %join; join:";
            add(
                to,
                "",
                &format!(
                    "{other}; {fork}; %p = phi $M [%m, %entry], [%k, %side]; %r = select $M %p, $R %w, $R splat ({} 5)",
                    to.lane()
                ),
            );
        }
    }
    idioms(ty).iter().for_each(|(result, names, text)| add(*result, names, text));
    let others =
        [Type::I8, Type::I32, Type::F64].into_iter().filter_map(|lane| Type::vector(lane, ty.bits() / lane.bits()));
    for to in others.chain(Type::integer(ty.bits())).filter(|to| to.bits() == ty.bits() && *to != ty) {
        add(to, "", "%r = bitcast $T %a to $R");
        add(ty, "", &format!("%w = load {0}, ptr %a.at, align 1; %r = bitcast {0} %w to $T", spelled(to)));
    }
    for _ in 0..48 {
        let count = *rng.choice(&[lanes, lanes, lanes, lanes.div_ceil(2), 2 * lanes, 4]).expect("there are some");
        let Some(result) = Type::vector(lane, count).filter(fits) else { continue };
        let picks = Vec::from_iter(picks(rng, lanes, count).into_iter().map(|pick| format!("i32 {pick}"))).join(", ");
        let second = if rng.u8(..4) == 0 { "zeroinitializer" } else { "%b" };
        add(result, "", &format!("%r = shufflevector $T %a, $T {second}, <{count} x i32> <{picks}>"));
    }
    all
}

/// What the legalizer recognizes, and near misses, with the arguments of `add` in [`operations`].
fn idioms(ty: Type) -> Vec<(Type, &'static str, String)> {
    let (bits, mut all) = (ty.lane().bits(), Vec::new());
    if ty.lane().is_float() {
        let chosen = |choices| (ty, "olt ogt ole", format!("%m = fcmp NAME $T %a, %b; %r = select $M %m, {choices}"));
        return ["$T %a, $T %b", "$T %b, $T %a", "$T %a, $T %c"].map(chosen).into();
    }
    let wider = [2, 4].into_iter().filter_map(|times| Type::vector(Type::integer(times * bits)?, ty.lanes()));
    for wide in wider.filter(|wide| wide.lane().bits() <= 64 && wide.whole_vector().is_some() && bits >= 8) {
        let (limit, suffix) = (1i64 << (bits - 1), format!("v{}{}", wide.lanes(), wide.lane()));
        let call = |name: &str, a: &str, b: i64| format!("call $W @llvm.{name}.{suffix}($W {a}, $W splat ($V {b}))");
        let clamp = |least, most| {
            format!("%s = sub $W %x, %y; %u = {}; %w = {}", call("smin", "%s", most), call("smax", "%u", least))
        };
        let average = |k| format!("%s = add $W %x, splat ($V {k}); %u = add $W %s, %y; %w = lshr $W %u, splat ($V 1)");
        let upper = |by| format!("%p = mul $W %x, %y; %w = lshr $W %p, splat ($V {by})");
        let bodies = [
            clamp(-limit, limit - 1),
            clamp(0, 2 * limit - 1),
            clamp(0, limit - 1),
            clamp(-1, 2 * limit - 1),
            clamp(-limit, limit),
            format!("%s = add $W %x, %y; %w = {}", call("umin", "%s", 2 * limit - 1)),
            format!("%s = sub $W %x, %y; %w = call $W @llvm.abs.{suffix}($W %s, i1 false)"),
            average(1),
            average(2),
            upper(bits),
            upper(bits - 1),
            "%s = sub $W %x, %y; %u = ashr $W %s, splat ($V 1); %p = mul $W %u, %s; %w = ashr $W %p, splat ($V 3)"
                .into(),
            "%s = xor $W %x, %y; %u = shl $W %s, splat ($V 1); %v = and $W %u, %x; %w = mul $W %v, %u".into(),
        ];
        for (body, second) in bodies.iter().flat_map(|body| ["zext", "sext"].map(|second| (body, second))) {
            let text = format!("%x = NAME $T %a to $W; %y = {second} $T %b to $W; {body}; %r = trunc $W %w to $T");
            all.push((ty, "zext sext", text.replace("$W", &spelled(wide)).replace("$V", &spelled(wide.lane()))));
        }
    }
    all
}

/// A shuffle's mask: at random, or in one of the patterns that have instructions, of single lanes or of runs.
fn picks(rng: &mut Rng, lanes: u32, count: u32) -> Vec<u32> {
    let (pattern, start, limit) = (rng.u8(..9), rng.u32(..lanes), lanes * rng.u32(1..=2));
    let (run, small) = ([1, 1, 2, 4][rng.usize(..4)], rng.u32(..2));
    let random: Vec<_> = (0..count).map(|_| rng.u32(..2 * lanes)).collect();
    let pick = |at: u32| match pattern {
        0 => at % 2 * lanes + at / 2 + small * lanes / 2,
        1 => 2 * at + small,
        2 => start + at,
        3 => start,
        4 => at ^ (2 * run - 1),
        5 => random[at as usize] % 2 * lanes + at,
        6 => at % 2 * lanes + (at & !1) + small,
        _ => random[(at / run) as usize] * run + at % run,
    };
    (0..count).map(|at| pick(at) % limit).collect()
}

/// The cells that cover a value of type `ty` at `offset`.
fn cells(ty: Type, offset: usize, content: Content) -> impl Iterator<Item = Cell> {
    let ty = ty.whole_vector().unwrap_or(Type::V16I8);
    (offset..offset + STRIDE).step_by(16).map(move |offset| Cell { offset, ty, content })
}

fn compare_with_interpreter(
    target: &Target<'_>,
    operations: &[(Type, Type, String)],
    setting: &Setting,
    rng: &mut Rng,
    report: &mut Report,
) -> Result<usize> {
    let body = |(ty, result, text): &(Type, Type, String)| {
        let load = |(name, n)| {
            format!("{}%{name} = load {}, ptr %{name}.at, align 4\n", place(name, n * STRIDE), spelled(*ty))
        };
        let loads: String = ["a", "b", "c"].into_iter().zip(0..).map(load).collect();
        format!("{loads}{text}\n{}store {} %r, ptr %r.at, align 4", place("r", 3 * STRIDE), spelled(*result))
    };
    let bodies: Vec<_> = operations.iter().map(body).collect();
    let (object, functions) = text::compile(target, &text::module(&bodies), setting)?;
    let (mut cases, mut runnables) = (Vec::new(), Vec::new());
    for ((ty, result, text), function) in operations.iter().zip(functions) {
        let operands = (0..3).flat_map(|n| cells(*ty, n * STRIDE, Content::Exact));
        let cells = operands.chain(cells(*result, 3 * STRIDE, Content::Result)).collect();
        let case = Case { function, root: Value::NONE, cells, size: 4 * STRIDE, bystander_bytes: 0 };
        let trials = trial::trials(rng, &case, &[], TRIALS).map_err(|stop| format!("{stop}, in\n{text}"))?;
        runnables.push(Runnable { bystander_bytes: 0, trials });
        cases.push(case);
    }
    let outcomes = program::run(target.tools, &object, &Vec::from_iter(&runnables))?;
    for (n, case) in cases.iter().enumerate() {
        let fault = |(trial, outcome): (&Trial, &Outcome)| match (outcome, &trial.after) {
            (Outcome::Returned(found), Some(expected))
                if trial::agree(&case.function, &case.cells, expected, found) =>
            {
                None
            }
            (Outcome::Returned(found), _) => Some(trial.describe(&case.cells, Some(found))),
            (ending, _) => Some(format!("{ending:?}\n")),
        };
        let fault = runnables[n].trials.iter().zip(&outcomes[n]).find_map(fault);
        let name = operations[n].2.lines().last().unwrap_or_default();
        if runnables[n].trials.is_empty() {
            report.notes.push(format!("`{name}` is undefined for all the operands that were drawn"));
        }
        report.failures.extend(fault.map(|fault| format!("`{name}` is wrong with {setting}\n{}\n{fault}", bodies[n])));
    }
    Ok(runnables.iter().filter(|runnable| !runnable.trials.is_empty()).count())
}

/// A call that passes five vectors among scalars, and its callee. The callee stores what it gets, and gives one back.
fn call_and_callee(number: usize, ty: Type, is_variadic: bool) -> (String, String) {
    // Vectors lie in memory as integers of whole bytes.
    let held =
        Type::integer(ty.lane().bits().next_power_of_two().max(8)).and_then(|lane| Type::vector(lane, ty.lanes()));
    let (own, held) = (spelled(ty), held.expect("the lane is common"));
    let [narrow, widen] = if held.bits() == ty.bits() { ["bitcast"; 2] } else { ["trunc", "zext"] };
    let (held, more) = (spelled(held), if is_variadic { ", ..." } else { "" });
    let store = |name: &str, n: usize| {
        let at = place(&format!("{name}.out"), n * STRIDE);
        format!(
            "{at}%{name}.held = {widen} {own} %{name} to {held}\nstore {held} %{name}.held, ptr %{name}.out.at, align 1\n"
        )
    };
    let (mut caller, mut callee) = (String::new(), String::new());
    for n in 0..5 {
        let at = place(&format!("v{n}"), n * STRIDE);
        _ = writeln!(caller, "{at}%m{n} = load {held}, ptr %v{n}.at, align 1\n%v{n} = {narrow} {held} %m{n} to {own}");
        callee += &store(&format!("v{n}"), (n + 1) % 5);
    }
    for (name, ty, offset) in [("x", "float", 0), ("y", "i32", 8), ("z", "double", 16)] {
        _ = writeln!(caller, "{}%{name} = load {ty}, ptr %{name}.at", place(name, 6 * STRIDE + offset));
        _ = writeln!(callee, "{}store {ty} %{name}, ptr %{name}.at", place(name, 7 * STRIDE + offset));
    }
    let params = [
        ("ptr", "area"),
        (&own, "v0"),
        ("float", "x"),
        (&own, "v1"),
        (&own, "v2"),
        ("i32", "y"),
        (&own, "v3"),
        (&own, "v4"),
        ("double", "z"),
    ];
    let (types, named) =
        (params.map(|param| param.0).join(", "), params.map(|(ty, name)| format!("{ty} %{name}")).join(", "));
    _ = write!(caller, "%r = call {own} ({types}{more}) @callee{number}({named})\n{}", store("r", 5));
    (caller, format!("{own} @callee{number}({named}{more}) {{\n{callee}ret {own} %v3\n}}\n"))
}

fn compare_calls(target: &Target<'_>, share: usize, report: &mut Report) -> Result<usize> {
    let lanes = [Type::I1, Type::I8, Type::I16, odd_lane(), Type::I32, Type::I64, Type::F16, Type::F32, Type::F64];
    let (machine, mut rng, mut count) = (target.machine, Rng::with_seed(share as u64), 0);
    // The features that decide whether vectors go in registers.
    let brings = machine.vector_operations.iter().map(|known| known.features).filter(|&any| any != u64::MAX);
    let convention = machine.convention(frazil::ir::Convention::C)?;
    let needed = convention.vectors_need;
    let deciding = if machine.has_vectors(machine.resolve_features(None, [])) {
        needed
    } else {
        brings.fold(0, |all, any| all | any)
    };
    for wanted in std::collections::BTreeSet::from([0, deciding, convention.upper_halves_with]) {
        let setting = Setting::new(machine, if needed == 0 { deciding | wanted } else { wanted }, wanted, Level::O2);
        let flags = format!("-mcpu=generic -mattr={}", setting.changes);
        let all = shapes(&lanes, &[1, 2, 3, 4, 5, 8, 9, 16, 32]).into_iter().flat_map(|ty| [(ty, false), (ty, true)]);
        let mut all: Vec<_> = all.filter(|_| rng.usize(..share.min(3)) == 0).collect();
        all.retain(|&(ty, is_variadic)| {
            match text::compile(target, &format!("define {}", call_and_callee(0, ty, is_variadic).1), &setting) {
                Err(refusal)
                    if ty.lane().is_float() && refusal.to_string().contains(&format!("the vector type {ty}")) =>
                {
                    report.notes.push(format!("with {setting}, {ty} is refused in calls"));
                    false
                }
                _ => true,
            }
        });
        let (callers, callees): (Vec<_>, Vec<_>) =
            all.iter().enumerate().map(|(n, &(ty, is_variadic))| call_and_callee(n, ty, is_variadic)).unzip();
        let declared: String = callees
            .iter()
            .map(|callee| format!("declare {}\n", callee.split(" {").next().unwrap_or_default()))
            .collect();
        let texts =
            [text::module(&callers) + &declared, callees.iter().map(|callee| format!("define {callee}")).collect()];
        let theirs =
            [text::compile_by_llc(target, &texts[0], &flags)?, text::compile_by_llc(target, &texts[1], &flags)?];
        let ours = [text::compile(target, &texts[0], &setting)?.0, text::compile(target, &texts[1], &setting)?.0];

        // No float is a NaN, which a move may change.
        let trial = |_| Trial { before: (0..8 * STRIDE).map(|_| rng.u8(..) & 0xBF).collect(), after: None };
        let cases: Vec<_> =
            all.iter().map(trial).map(|trial| Runnable { bystander_bytes: 0, trials: vec![trial] }).collect();
        let run = |pair: [&[u8]; 2]| program::run_linked(target.tools, &pair, &Vec::from_iter(&cases));
        let expected = run([&theirs[0], &theirs[1]])?;
        for (role, pair) in [("caller", [&ours[0], &theirs[1]]), ("callee", [&theirs[0], &ours[1]])] {
            let found = run(pair.map(Vec::as_slice))?;
            let wrong =
                (0..all.len()).filter(|&n| found[n] != expected[n] || !matches!(found[n][0], Outcome::Returned(_)));
            let wrong: Vec<_> =
                wrong.map(|n| format!("{}{}", all[n].0, if all[n].1 { " (variadic)" } else { "" })).collect();
            if !wrong.is_empty() {
                report.failures.push(format!("with {setting}, a {role} disagrees with llc's on {}", wrong.join(", ")));
            }
        }
        count += all.len();
    }
    Ok(count)
}
