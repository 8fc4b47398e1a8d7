//! Resizing as Pillow 12 does it, or without antialiasing as OpenCV does.
//!
//! Only Pillow's bytes are computed in integers. All else is float64, so ask for that dtype to see it unrounded.

use super::array::Array;
use super::values::{from_f64, to_f64};
use crate::dtype::DType;
use crate::source::Filter;
use std::f64::consts::PI;

/// The bits below the point in Pillow's integer weights.
const PRECISION: i32 = 22;

/// What to resize, and how.
#[derive(Clone, Copy, Debug)]
pub struct Resize {
    /// The result's height and width.
    pub size: [usize; 2],
    /// The vertical axis and the horizontal one.
    pub axes: [usize; 2],
    /// The weight of a pixel by its distance.
    pub filter: Filter,
    /// Whether the filter widens as the image shrinks.
    pub antialias: bool,
    /// The left, top, right and bottom in source pixels, or else the whole image.
    pub region: Option<[f64; 4]>,
}

/// One axis: `length` pixels, of which those from `low` on become `count` pixels, each `scale` wide.
struct Span {
    length: usize,
    count: usize,
    low: f64,
    scale: f64,
}

fn sinc(x: f64) -> f64 {
    if x == 0.0 { 1.0 } else { (x * PI).sin() / (x * PI) }
}

impl Resize {
    fn span(&self, shape: &[usize], side: usize) -> Span {
        let (length, count) = (shape[self.axes[side]], self.size[side]);
        let [low, high] = self.region.map_or([0.0, length as f64], |region| [region[1 - side], region[3 - side]]);
        Span { length, count, low: (low as f32).into(), scale: f64::from(high as f32 - low as f32) / count as f64 }
    }

    fn support(&self) -> f64 {
        match self.filter {
            Filter::Nearest => 0.5,
            Filter::Bilinear => 1.0,
            Filter::Bicubic => 2.0,
            Filter::Lanczos => 3.0,
        }
    }

    fn weight(&self, distance: f64) -> f64 {
        let (d, a) = (distance.abs(), if self.antialias { -0.5 } else { -0.75 });
        match self.filter {
            _ if !(-self.support()..self.support()).contains(&distance) => 0.0,
            Filter::Nearest => 1.0,
            Filter::Bilinear => 1.0 - d,
            Filter::Bicubic if d < 1.0 => ((a + 2.0) * d - (a + 3.0)) * d * d + 1.0,
            Filter::Bicubic => (((d - 5.0) * d + 8.0) * d - 4.0) * a,
            Filter::Lanczos => sinc(distance) * sinc(distance / 3.0),
        }
    }

    /// The pixels that result pixel `i` reads, each with its weight.
    fn taps(&self, span: &Span, i: usize) -> Vec<(usize, f64)> {
        let stretch = if self.antialias { span.scale.max(1.0) } else { 1.0 };
        let (centre, reach) = (span.low + (i as f64 + 0.5) * span.scale, self.support() * stretch);
        let last = span.length as i64 - 1;
        let taps: Vec<(usize, f64)> = ((centre - reach + 0.5).floor() as i64..(centre + reach + 0.5).floor() as i64)
            .filter(|j| !self.antialias || (0..=last).contains(j))
            .map(|j| (j.clamp(0, last) as usize, self.weight((j as f64 - centre + 0.5) * (1.0 / stretch))))
            .collect();
        let total: f64 = taps.iter().map(|(_, weight)| weight).sum();
        taps.into_iter().map(|(j, weight)| (j, weight / total)).collect()
    }

    /// Horizontally and then vertically, but the other way round for a very tall image that shrinks.
    /// `blend` makes one pixel of a line and its taps.
    fn filtered<T: Copy>(&self, image: Array<T>, blend: impl Fn(&[T], &[(usize, f64)]) -> T) -> Array<T> {
        let [height, width] = self.axes.map(|axis| image.shape[axis]);
        let sides = if height > 100 * width && self.size[0] < height { [0, 1] } else { [1, 0] };
        sides.into_iter().fold(image, |image, side| {
            let span = self.span(&image.shape, side);
            let taps: Vec<_> = (0..span.count).map(|i| self.taps(&span, i)).collect();
            image.map_lines(self.axes[side], span.count, |line| taps.iter().map(|taps| blend(line, taps)).collect())
        })
    }
}

/// The pixel under each centre. Pillow finds a centre by adding to the one before, which decides the ties.
fn nearest_pixels(span: &Span) -> Vec<usize> {
    let centres = std::iter::successors(Some(span.low + span.scale * 0.5), |centre| Some(centre + span.scale));
    centres.take(span.count).map(|centre| (centre as usize).min(span.length - 1)).collect()
}

fn blend_bytes(line: &[u128], taps: &[(usize, f64)]) -> u128 {
    let terms = taps.iter().map(|&(j, weight)| (weight * 2f64.powi(PRECISION)).round() as i64 * line[j] as i64);
    (((1 << (PRECISION - 1)) + terms.sum::<i64>()) >> PRECISION).clamp(0, 255) as u128
}

/// A blended value in a dtype. Bytes round half up, and saturate.
pub fn level(value: f64, dtype: DType) -> u128 {
    from_f64(if dtype == DType::Uint8 { value + 0.5 } else { value }, dtype)
}

/// An image of uint8 or floats at another size; of any dtype for [`Filter::Nearest`].
pub fn resize(image: &Array<u128>, dtype: DType, how: &Resize) -> Array<u128> {
    if how.filter == Filter::Nearest {
        let [rows, columns] = [0, 1].map(|side| nearest_pixels(&how.span(&image.shape, side)));
        return image.pick(how.axes[0], &rows).pick(how.axes[1], &columns);
    }
    if dtype == DType::Uint8 && how.antialias {
        return how.filtered(image.clone(), blend_bytes);
    }
    let blend = |line: &[f64], taps: &[(usize, f64)]| taps.iter().map(|&(j, weight)| weight * line[j]).sum();
    how.filtered(image.map(|item| to_f64(item, dtype)), blend).map(|value| level(value, dtype))
}
