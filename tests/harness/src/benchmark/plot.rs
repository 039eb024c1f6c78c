//! Draws each compiler's compile time against the run time of its code, as SVG.

use std::fmt::Write;

/// A compiler's name, its compile speed as a multiple of `llc -O0`'s, and its run time as one of `llc -O2`'s.
pub type Point = (String, f64, f64);

const WIDTH: f64 = 640.0;
const HEIGHT: f64 = 360.0;
const MARGIN: f64 = 56.0;
/// The marks on the two axes. That of compile time is logarithmic.
const COMPILE_TIMES: [f64; 8] = [0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0];
const RUN_TIMES: [f64; 5] = [0.5, 1.0, 1.5, 2.0, 2.5];

pub fn draw(points: &[Point]) -> String {
    let share = |value: f64, first: f64, last: f64| ((value - first) / (last - first)).clamp(0.0, 1.0);
    let x =
        |time: f64| MARGIN + (WIDTH - 1.5 * MARGIN) * share(time.ln(), COMPILE_TIMES[0].ln(), COMPILE_TIMES[7].ln());
    let y = |time: f64| HEIGHT - MARGIN - (HEIGHT - 1.5 * MARGIN) * share(time, RUN_TIMES[0], RUN_TIMES[4]);
    let (left, right, bottom, top) = (x(0.0), x(f64::MAX), y(0.0), y(f64::MAX));
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif" font-size="13" text-anchor="middle">
<rect width="100%" height="100%" fill="white"/>
<text x="{:.0}" y="{:.0}">Compile time, times llc -O0</text>
<text transform="translate(16 {:.0}) rotate(-90)">Run time, times llc -O2</text>
"#,
        (left + right) / 2.0,
        HEIGHT - 12.0,
        (bottom + top) / 2.0
    );
    for (time, at) in COMPILE_TIMES.map(|time| (time, x(time))) {
        let below = bottom + 18.0;
        _ = writeln!(
            svg,
            r#"<path d="M{at:.0} {top}V{bottom}" stroke="gainsboro"/><text x="{at:.0}" y="{below}">{time}</text>"#
        );
    }
    for (time, at) in RUN_TIMES.map(|time| (time, y(time))) {
        let beside = left - 16.0;
        _ = writeln!(
            svg,
            r#"<path d="M{left} {at:.0}H{right}" stroke="gainsboro"/><text x="{beside}" y="{at:.0}" dy="4">{time}</text>"#
        );
    }
    for (name, speed, run_time) in points {
        let (x, y, colour) =
            (x(speed.recip()), y(*run_time), if name.starts_with("frazil") { "royalblue" } else { "dimgray" });
        _ = writeln!(
            svg,
            r#"<g fill="{colour}"><circle cx="{x:.0}" cy="{y:.0}" r="5"/><text x="{x:.0}" y="{y:.0}" dy="-10">{name}</text></g>"#
        );
    }
    svg + "</svg>\n"
}
