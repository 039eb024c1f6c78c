# Double words in terms of words, and the runtime functions that serve them.

## How the runtime's names spell a double word.
const double = if word == i64 { "ti" } else { "di" }

expand add_wide(a_low, a_high, b_low, b_high) =>
  let low = add(a_low, b_low)
  (low, add(add(a_high, b_high), zext<word>(icmp(ult, low, a_low))))
expand sub_wide(a_low, a_high, b_low, b_high) =>
  (sub(a_low, b_low), sub(sub(a_high, b_high), zext<word>(icmp(ult, a_low, b_low))))
expand umul_wide(a, b) => (mul(a, b), umul_high(a, b))
expand smul_wide(a, b) => (mul(a, b), smul_high(a, b))

table wide_divisions(name)
  udiv_wide "udiv"
  sdiv_wide "div"
  urem_wide "umod"
  srem_wide "mod"

expand<op: wide_divisions> op(a_low, a_high, b_low, b_high) =>
  runtime<word, word>("__{op.name}{double}3", a_low, a_high, b_low, b_high)

fn is_past_word(n) = icmp(ne, and(n, word.bits), 0)
fn within_word(n) = and(n, word.bits - 1)

expand shl_wide(low, high, n) =>
  let shifted = shl(low, within_word(n))
  (select(is_past_word(n), 0, shifted), select(is_past_word(n), shifted, fshl(high, low, n)))
expand lshr_wide(low, high, n) =>
  let shifted = lshr(high, within_word(n))
  (select(is_past_word(n), shifted, fshr(high, low, n)), select(is_past_word(n), 0, shifted))
expand ashr_wide(low, high, n) =>
  let shifted = ashr(high, within_word(n))
  (select(is_past_word(n), shifted, fshr(high, low, n)), select(is_past_word(n), ashr(high, word.bits - 1), shifted))

expand cond icmp_wide(p, a_low, a_high, b_low, b_high) =>
  let lows = icmp(if is_signed(p) { p - slt + ult } else { p }, a_low, b_low)
  select(icmp(eq, a_high, b_high), lows, icmp(p, a_high, b_high))

## How the runtime's names spell a float.
fn mode(t) = if t == f32 { "sf" } else if t == f64 { "df" } else { "xf" }

expand<t: floats> t sitofp_wide(low, high) => runtime<t>("__float{double}{mode(t)}", low, high)
expand<t: floats> t uitofp_wide(low, high) => runtime<t>("__floatun{double}{mode(t)}", low, high)
expand<t: floats> fptosi_wide(a: t) => runtime<word, word>("__fix{mode(t)}{double}", a)
expand<t: floats> fptoui_wide(a: t) => runtime<word, word>("__fixuns{mode(t)}{double}", a)

const sequentially_consistent = 5

expand atomic_load_wide(p) =>
  runtime<word, word>("__atomic_load_{word.bytes * 2}", p, const<i32>(sequentially_consistent))
expand cmpxchg_wide(p, expected_low, expected_high, low, high) =>
  let (old, order) = (scratch(word.bytes * 2), const<i32>(sequentially_consistent))
  store(old, expected_low)
  store(add(old, word.bytes), expected_high)
  runtime("__atomic_compare_exchange_{word.bytes * 2}", p, old, low, high, order, order)
  (load<word>(old), load<word>(add(old, word.bytes)))
