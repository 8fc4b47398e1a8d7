//! Random source trees. They hold no float arithmetic, so every bit is defined.

use crate::draw::Draw;
use crate::harness::*;
use crate::random::{Mirrored, before_permuting, lesser_shape, permutation, place_values};
use fastrand::Rng;
use restride::BinaryOp::*;
use restride::{CacheMode, DType, Gpu, Lazy, UnaryOp};

type Tree = Mirrored<u128, Lazy>;

pub struct Grower<'a> {
    pub gpu: &'a Gpu,
    pub rng: &'a mut Rng,
    /// What its tensors hold.
    pub draw: Draw,
}

impl Grower<'_> {
    fn leaf(&mut self, shape: &[usize], dtype: DType) -> Tree {
        let (gpu, size) = (self.gpu, shape.iter().product::<usize>() as i64);
        let counted =
            |value: &dyn Fn(i64) -> i64| line((0..size).map(|i| bits(value(i), dtype)).collect()).reshape(shape);
        let (source, array) = match self.rng.u32(..7) {
            0 if REAL.contains(&dtype) => (gpu.constant(99, &signed(shape), dtype), counted(&|_| 99)),
            1 if REAL[1..].contains(&dtype) => (gpu.counting(7, -3, &signed(shape), dtype), counted(&|i| 7 - 3 * i)),
            kind => {
                let array = self.draw.array(self.rng, shape, dtype);
                let tensor = place_values(gpu, self.rng, &array, dtype).view.source;
                let source = match kind {
                    2 => tensor.bind_texture(),
                    3 => tensor.cache_modified(CacheMode::Volatile).map(|tensor| tensor.lazy()),
                    _ => Ok(tensor.lazy()),
                };
                (source, array)
            }
        };
        Mirrored { source: source.unwrap(), array }
    }

    /// A tree that broadcasts to the shape.
    fn operand(&mut self, shape: &[usize], dtype: DType, depth: u32) -> Tree {
        let lesser = lesser_shape(self.rng, shape);
        self.tree(&lesser, dtype, depth)
    }

    pub fn tree(&mut self, shape: &[usize], dtype: DType, depth: u32) -> Tree {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(shape, dtype) };
        let (is_integer, is_bool) = (INTEGERS.contains(&dtype), dtype == DType::Bool);
        match self.rng.u32(..10) {
            0 | 1 if REAL.contains(&dtype) => {
                let from = one_of(self.rng, if is_integer || is_bool { &REAL } else { &INTEGERS });
                self.tree(shape, from, depth).cast(dtype)
            }
            2..6 if is_integer => {
                let op = one_of(self.rng, &[Add, Sub, Mul, Div, Minimum, Maximum, And, Or, Xor, ShiftLeft, ShiftRight]);
                self.tree(shape, dtype, depth).binary(op, &self.operand(shape, dtype, depth))
            }
            2..6 if is_bool => {
                let op = one_of(self.rng, &[Eq, Ne, Lt, Le, Gt, Ge, And, Or, Xor]);
                let from = if matches!(op, And | Or | Xor) { dtype } else { one_of(self.rng, &REAL) };
                self.tree(shape, from, depth).binary(op, &self.operand(shape, from, depth))
            }
            5 | 6 if REAL.contains(&dtype) => {
                let ops = [UnaryOp::Not, UnaryOp::Neg, UnaryOp::Abs];
                let op = one_of(self.rng, &ops[usize::from(!is_integer && !is_bool)..if is_bool { 1 } else { 3 }]);
                self.tree(shape, dtype, depth).unary(op)
            }
            7 => {
                let [a, b] = [self.tree(shape, dtype, depth), self.operand(shape, dtype, 0)];
                self.operand(shape, DType::Bool, depth.min(1)).select(self.gpu, &a, &b)
            }
            8 => {
                let axes = permutation(self.rng, shape.len());
                self.tree(&before_permuting(shape, &axes), dtype, depth).permute(&axes)
            }
            _ => self.leaf(shape, dtype),
        }
    }
}
