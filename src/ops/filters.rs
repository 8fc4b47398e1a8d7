//! Which pixels make each result of a resize, and their weights: Pillow's with antialiasing, and else OpenCV's.

use crate::plan::Taps;
use crate::source::Filter;
use std::f64::consts::PI;
use std::ops::Range;

/// How one axis is resized.
#[derive(Clone)]
pub(crate) struct AxisResize {
    /// The source's pixels.
    pub extent: i64,
    /// The part of those that is resized.
    pub span: [f32; 2],
    pub resized: i64,
    /// The results that are wanted.
    pub kept: Range<i64>,
}

fn sinc(x: f64) -> f64 {
    if x == 0.0 { 1.0 } else { (x * PI).sin() / (x * PI) }
}

/// How far a filter reaches.
fn support(filter: Filter) -> f64 {
    match filter {
        Filter::Bicubic => 2.0,
        Filter::Lanczos => 3.0,
        _ => 1.0,
    }
}

/// `a` is the slope of Keys' cubic at a distance of 1.
fn weight(filter: Filter, a: f64, distance: f64) -> f64 {
    let x = distance.abs();
    match filter {
        Filter::Lanczos if (-3.0..3.0).contains(&distance) => sinc(distance) * sinc(distance / 3.0),
        Filter::Bicubic if x < 1.0 => ((a + 2.0) * x - (a + 3.0)) * x * x + 1.0,
        Filter::Bicubic if x < 2.0 => (((x - 5.0) * x + 8.0) * x - 4.0) * a,
        Filter::Bilinear if x < 1.0 => 1.0 - x,
        _ => 0.0,
    }
}

impl AxisResize {
    fn scale(&self) -> f64 {
        f64::from(self.span[1] - self.span[0]) / self.resized as f64
    }

    /// The first pixel that is kept, if the results are just the source's own pixels.
    pub fn as_slice(&self) -> Option<i64> {
        (self.scale() == 1.0 && self.span[0] as i64 as f32 == self.span[0])
            .then(|| self.span[0] as i64 + self.kept.start)
    }

    /// The pixel under each centre. Pillow steps from one centre to the next, which decides those that fall on a border.
    pub fn nearest(&self) -> Vec<u32> {
        let first = f64::from(self.span[0]) + self.scale() * 0.5;
        let centres = std::iter::successors(Some(first), |centre| Some(centre + self.scale()));
        centres
            .take(self.kept.end as usize)
            .skip(self.kept.start as usize)
            .map(|centre| (centre as i64).min(self.extent - 1) as u32)
            .collect()
    }

    pub fn taps(&self, filter: Filter, antialias: bool) -> Vec<Taps> {
        let (stretch, slope) = if antialias { (self.scale().max(1.0), -0.5) } else { (1.0, -0.75) };
        let (reach, last) = (support(filter) * stretch, self.extent - 1);
        let taps_of = |output: i64| {
            let centre = f64::from(self.span[0]) + (output as f64 + 0.5) * self.scale();
            let [start, end] = [centre - reach, centre + reach].map(|bound| (bound + 0.5).floor() as i64);
            let (first, mut sum) = (start.clamp(0, last), 0.0);
            let mut weights = vec![0.0; ((end - 1).clamp(first, last) - first + 1) as usize];
            // Past the edge Pillow has no taps, and OpenCV repeats the edge.
            for tap in (start..end).filter(|tap| !antialias || (0..=last).contains(tap)) {
                let weight = weight(filter, slope, (tap as f64 - centre + 0.5) * (1.0 / stretch));
                weights[(tap.clamp(0, last) - first) as usize] += weight;
                sum += weight;
            }
            weights.iter_mut().filter(|_| sum != 0.0).for_each(|weight| *weight /= sum);
            // A whole scale leaves a weight of zero at one end, which would cost a load.
            weights.truncate(weights.iter().rposition(|&weight| weight != 0.0).map_or(1, |last| last + 1));
            Taps { first, weights }
        };
        self.kept.clone().map(taps_of).collect()
    }
}

#[test]
fn thin_lines_survive_a_shrink() {
    let axis = AxisResize { extent: 9, span: [0.0, 9.0], resized: 3, kept: 0..3 };
    let level = |taps: &Taps| {
        (taps.first..)
            .zip(&taps.weights)
            .map(|(tap, weight)| f64::from(tap % 3 == 1) * 255.0 * weight)
            .sum::<f64>()
            .round()
    };
    assert_eq!(axis.taps(Filter::Bilinear, true).iter().map(level).collect::<Vec<_>>(), [96.0, 85.0, 96.0]);
    assert_eq!(axis.taps(Filter::Bilinear, false).iter().map(level).collect::<Vec<_>>(), [255.0; 3]);
}
