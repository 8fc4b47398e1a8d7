//! Random views, each beside the array of buffer positions that it must reach.

use crate::harness::*;
use fastrand::Rng;
use restride::reference::{self, Array};
use restride::{BinaryOp, DType, Gpu, Lazy, Slice, Source, Strided, Tensor, UnaryOp};

/// A source, and what the reference says is at each index.
pub struct Mirrored<T, Kind> {
    pub source: Source<Kind>,
    pub array: Array<T>,
}

/// A buffer of random bits, and a view of it.
pub struct Placed {
    pub whole: Tensor,
    pub contents: Vec<u128>,
    pub view: Mirrored<usize, restride::Stored>,
}

impl Placed {
    pub fn values(&self) -> Array<u128> {
        self.view.array.map(|position| self.contents[position])
    }

    pub fn mirrored(&self) -> Mirrored<u128, Lazy> {
        Mirrored { source: self.view.source.lazy(), array: self.values() }
    }

    /// Notes that the view should now hold these values.
    pub fn expect(&mut self, values: &Array<u128>) {
        assert_eq!(values.shape, self.view.array.shape);
        self.view.array.items.iter().zip(&values.items).for_each(|(&position, &value)| self.contents[position] = value);
    }

    /// Compares the whole buffer, so the view's neighbours too.
    pub async fn assert_intact(&self, what: &str) {
        let what = format!("{what}, in strides {:?}", self.view.source.strides());
        assert_reads(&self.whole, &line(self.contents.clone()), &what).await;
    }
}

/// Extents that are all round, all odd, mostly short, or mixed, since each leads to other kernels.
pub fn shape(rng: &mut Rng, most_elements: usize) -> Vec<usize> {
    let pools: [&[usize]; 4] =
        [&[16, 32, 48, 64], &[31, 37, 67, 131], &[2, 3, 4, 32, 64], &[1, 2, 3, 5, 7, 8, 12, 17, 49, 64]];
    let pool = pools[rng.usize(..4)];
    let mut shape: Vec<usize> = (0..rng.usize(1..7)).map(|_| pool[rng.usize(..pool.len())]).collect();
    while shape.iter().map(|&extent| extent as u64).product::<u64>() > most_elements as u64 {
        shape.swap_remove(rng.usize(..shape.len()));
    }
    shape
}

/// Random extents and a permutation, of each kind that leads to a kernel family of its own.
pub fn typical(rng: &mut Rng, kind: u64) -> (Vec<usize>, Vec<usize>) {
    let (round, odd, short) = (16 * rng.usize(1..5), 2 * rng.usize(50..70) + 1, [3, 5, 6, 7][rng.usize(..4)]);
    match kind {
        0 => (vec![short, odd, 2 * round], vec![1, 0, 2]),
        1 => (vec![2 * round, short, 32], vec![2, 1, 0]),
        2 => (vec![2 * round, short], vec![1, 0]),
        3 => (vec![short, 2 * round], vec![1, 0]),
        4 => (vec![odd, 2, odd - 4], vec![2, 1, 0]),
        5 => (vec![short, 5, odd], vec![1, 0, 2]),
        6 => (vec![7 * odd, 3], vec![1, 0]),
        _ => (vec![short, odd, 3, 3], vec![3, 1, 0, 2]),
    }
}

pub fn permutation(rng: &mut Rng, rank: usize) -> Vec<usize> {
    let mut axes: Vec<usize> = (0..rank).collect();
    rng.shuffle(&mut axes);
    axes
}

impl<T: Copy, Kind> Mirrored<T, Kind> {
    fn then(source: restride::Result<Source<Kind>>, array: Array<T>) -> Self {
        Mirrored { source: source.unwrap(), array }
    }

    pub fn permute(&self, axes: &[usize]) -> Self {
        Self::then(self.source.permute(&signed(axes)), self.array.permute(axes))
    }

    /// Python's rule, by trying every index.
    pub fn slice(&self, axis: usize, start: Option<i64>, stop: Option<i64>, step: i64) -> Self {
        let extent = self.array.shape[axis] as i64;
        let placed = |bound: Option<i64>| bound.map(|bound| if bound < 0 { bound + extent } else { bound });
        let order: Vec<i64> = if step > 0 { (0..extent).collect() } else { (0..extent).rev().collect() };
        let reached = |index: i64, bound: i64| (index - bound) * step >= 0;
        let inside = |&index: &i64| {
            placed(start).is_none_or(|start| reached(index, start))
                && placed(stop).is_none_or(|stop| !reached(index, stop))
        };
        let picked: Vec<usize> = order
            .into_iter()
            .filter(inside)
            .step_by(step.unsigned_abs() as usize)
            .map(|index| index as usize)
            .collect();
        let mut slices = vec![Slice::from(..); axis];
        slices.push(Slice::Range { start, stop, step });
        Self::then(self.source.slice(&slices), self.array.pick(axis, &picked))
    }

    /// One random view operation. Broadcasting is for sources only.
    pub fn rearrange(&self, rng: &mut Rng, may_broadcast: bool) -> Self {
        let (source, array) = (&self.source, &self.array);
        let (shape, rank) = (&array.shape, array.shape.len());
        let axis = rng.usize(..rank.max(1));
        let extent = shape.get(axis).map_or(0, |&extent| extent as i64);
        match rng.u32(..9) {
            0..3 if rank > 0 => self.permute(&permutation(rng, rank)),
            3 if rank > 0 => Self::then(source.flip(axis as i64 - rank as i64), self.slice(axis, None, None, -1).array),
            4 if rank > 0 => {
                let mut bound = || (rng.u32(..3) == 0).then(|| rng.i64(-extent - 2..extent + 2));
                self.slice(axis, bound(), bound(), [1, 1, 2, 3, -1, -2][rng.usize(..6)])
            }
            5 if extent > 0 && (rank > 2 || rng.u32(..4) == 0) => {
                let index = rng.i64(-extent..extent);
                let slices =
                    [&[Slice::Ellipsis, Slice::Index(index)], &vec![Slice::from(..); rank - axis - 1][..]].concat();
                let picked = array.pick(axis, &[index.rem_euclid(extent) as usize]);
                Self::then(source.slice(&slices), picked.reshape(&[&shape[..axis], &shape[axis + 1..]].concat()))
            }
            6 if may_broadcast && array.items.len() < 10_000 && rank < 8 => {
                let mut wider = shape.clone();
                wider.insert(axis, 1);
                let unit = array.reshape(&wider);
                wider[axis] = rng.usize(1..6);
                Self::then(
                    source.unsqueeze(axis as i64).unwrap().broadcast_to(&signed(&wider)),
                    unit.broadcast_to(&wider),
                )
            }
            _ => {
                let mut regrouped = shape.clone();
                if let Some(factor) =
                    (2..extent as usize).find(|factor| (extent as usize).is_multiple_of(*factor) && rng.bool())
                {
                    regrouped.splice(axis..=axis, [extent as usize / factor, factor]);
                } else if axis + 1 < rank {
                    regrouped.splice(axis..axis + 2, [shape[axis] * shape[axis + 1]]);
                }
                match source.reshape(&signed(&regrouped)) {
                    Ok(source) => Mirrored { source, array: array.reshape(&regrouped) },
                    Err(error) => {
                        assert!(error.message().contains("copy()") && regrouped.len() < rank, "{error}");
                        Mirrored { source: source.clone(), array: array.clone() }
                    }
                }
            }
        }
    }
}

impl<Kind> Mirrored<u128, Kind> {
    pub fn cast(&self, to: DType) -> Mirrored<u128, Lazy> {
        Mirrored::then(self.source.cast(to), self.array.map(|item| reference::cast(item, self.source.dtype(), to)))
    }

    pub fn unary(&self, op: UnaryOp) -> Mirrored<u128, Lazy> {
        Mirrored::then(self.source.unary(op), self.array.map(|item| reference::unary(op, item, self.source.dtype())))
    }

    /// `a` where this is true, and `b` elsewhere. This and `b` broadcast to `a`'s shape.
    pub fn select(&self, gpu: &Gpu, a: &Self, b: &Self) -> Mirrored<u128, Lazy> {
        let pairs = a.array.zip(&b.array, |a, b| (a, b));
        let array = pairs.zip(&self.array, |(a, b), condition| if condition != 0 { a } else { b });
        Mirrored::then(gpu.select(&self.source, &a.source, &b.source), array)
    }

    /// The other side broadcasts to this one's shape.
    pub fn binary<Other>(&self, op: BinaryOp, other: &Mirrored<u128, Other>) -> Mirrored<u128, Lazy> {
        let array = self.array.zip(&other.array, |a, b| reference::binary(op, a, b, self.source.dtype()));
        Mirrored::then(self.source.binary(op, &other.source), array)
    }

    pub fn with_scalar(&self, op: BinaryOp, scalar: f64) -> Mirrored<u128, Lazy> {
        let dtype = self.source.dtype();
        let array = self.array.map(|item| reference::binary(op, item, rounded(scalar, dtype), dtype));
        Mirrored::then(self.source.binary(op, scalar), array)
    }
}

/// A shape that broadcasts to this one.
pub fn lesser_shape(rng: &mut Rng, shape: &[usize]) -> Vec<usize> {
    let kept = &shape[rng.usize(..=shape.len().min(1))..];
    kept.iter().map(|&extent| if rng.u32(..4) == 0 { 1 } else { extent }).collect()
}

/// The shape that `permute(axes)` turns into this one.
pub fn before_permuting(shape: &[usize], axes: &[usize]) -> Vec<usize> {
    let mut before = shape.to_vec();
    axes.iter().zip(shape).for_each(|(&axis, &extent)| before[axis] = extent);
    before
}

/// As [`place`], with given values in the view.
pub fn place_values(gpu: &Gpu, rng: &mut Rng, values: &Array<u128>, dtype: DType) -> Placed {
    let mut placed = place(gpu, rng, &values.shape, dtype);
    placed.expect(values);
    placed.whole.write_bytes(&packed(&placed.contents, dtype), Strided::default()).unwrap();
    placed
}

/// A view of the given shape: dense, or inside a parent with another order, margins, steps and flips.
pub fn place(gpu: &Gpu, rng: &mut Rng, shape: &[usize], dtype: DType) -> Placed {
    let (reordered, scattered) = (rng.u32(..3) == 0, rng.u32(..3) == 0);
    let order = if reordered { permutation(rng, shape.len()) } else { (0..shape.len()).collect() };
    let mut cut = |_| {
        if scattered && rng.u32(..3) == 0 {
            (rng.usize(..3), [1, 1, 2, 3, -1, -2][rng.usize(..6)], rng.usize(..3))
        } else {
            (0, 1i64, 0)
        }
    };
    let cuts: Vec<_> = shape.iter().map(&mut cut).collect();
    let parent: Vec<usize> = order
        .iter()
        .map(|&axis| cuts[axis].0 + shape[axis] * cuts[axis].1.unsigned_abs() as usize + cuts[axis].2)
        .collect();
    let (size, offset) = (parent.iter().product::<usize>(), if scattered { rng.usize(..20) } else { 0 });

    let (whole, bytes) = random_tensor(gpu, rng, dtype, offset + size + 3);
    let source = whole.as_strided(&signed(&parent), Strided { strides: None, offset: Some(offset as i64) }).unwrap();
    let inverse: Vec<usize> =
        (0..shape.len()).map(|axis| order.iter().position(|&from| from == axis).unwrap()).collect();
    let mut view =
        Mirrored { source, array: Array { shape: parent, items: (offset..offset + size).collect() } }.permute(&inverse);
    for (axis, &(before, step, _)) in cuts.iter().enumerate().filter(|(_, cut)| **cut != (0, 1, 0)) {
        let end = before as i64 + shape[axis] as i64 * step.abs();
        view = view.slice(axis, Some(before as i64), Some(end), 1).slice(axis, None, None, step);
    }
    Placed { whole, contents: elements(&bytes, dtype), view }
}

/// Stores a source in a random destination, in batches of so many calls, and compares that one's whole buffer.
/// Before each batch the destination is reset and compiling has ended. Returns the kernels that did it.
pub async fn check_batches<Kind>(
    gpu: &Gpu,
    rng: &mut Rng,
    mirrored: &Mirrored<u128, Kind>,
    batches: &[usize],
    what: &str,
) -> Vec<&'static str> {
    let Placed { whole, mut contents, view } = place(gpu, rng, &mirrored.array.shape, mirrored.source.dtype());
    let kernels: Vec<_> = gpu.explain(&view.source, &mirrored.source).unwrap().iter().map(|step| step.kernel).collect();
    let before = (batches.len() > 1).then(|| whole.copy().unwrap());
    view.array.items.iter().zip(&mirrored.array.items).for_each(|(&position, &value)| contents[position] = value);
    let expected = line(contents);
    let what =
        format!("{what}: {:?} into strides {:?} by {:?}", mirrored.source, view.source.strides(), kernels.first());
    for &calls in batches {
        gpu.compiled().await.unwrap();
        gpu.batch(|| {
            before.iter().for_each(|before| whole.set(before).unwrap());
            (0..calls).for_each(|_| view.source.set(&mirrored.source).unwrap());
        });
        assert_reads(&whole, &expected, &what).await;
    }
    kernels
}
