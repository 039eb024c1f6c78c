//! The operations on vectors that are tested, as text.

use fastrand::Rng;
use frazil::ir::Type;

use super::shapes;
use crate::rules::text::spelled;

/// Code that computes `%r` from `%a`, `%b` and `%c` of type `ty`, each with the type of `%r`. `$T` stands for `ty`,
/// `$L` for its lane, and `$M` for its mask.
pub fn operations(rng: &mut Rng, ty: Type) -> Vec<(Type, String)> {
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
