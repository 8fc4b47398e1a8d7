//! What every operation is to the engine, and the key that its recording is cached under.

use crate::dtype::DType;
use crate::error::Result;
use crate::plan::Plan;
use crate::source::{Expr, View};
use std::any::TypeId;
use std::hash::{Hash, Hasher};

/// Work on some operands. It sees nothing but its own fields and those, so together they decide the recording.
pub(crate) trait Job: Keyed {
    fn record(&self, plan: &mut Plan, operands: &[&Expr]) -> Result<()>;
}

/// A job that makes one tensor from some sources.
pub(crate) trait Operation: Hash + 'static {
    /// Checks the arguments.
    fn outline(&self, sources: &[&Expr]) -> Result<Outline>;
    /// Writes every element of `dst`, which has that outline and shares no buffer with a source.
    fn fill(&self, plan: &mut Plan, dst: &View, sources: &[&Expr]) -> Result<()>;
}

/// A source's shape and dtype.
pub(crate) struct Outline {
    pub shape: Vec<i64>,
    pub dtype: DType,
}

/// An operation as a job, whose first operand is the destination.
#[derive(Hash)]
pub(crate) struct Fill<O>(pub O);

impl<O: Operation> Job for Fill<O> {
    fn record(&self, plan: &mut Plan, operands: &[&Expr]) -> Result<()> {
        fill_apart(plan, operands, &|plan, dst| self.0.fill(plan, dst, &operands[1..]))
    }
}

/// Fills the first operand as if the others were read in full first.
fn fill_apart(plan: &mut Plan, operands: &[&Expr], fill: &dyn Fn(&mut Plan, &View) -> Result<()>) -> Result<()> {
    let dst = operands[0].view()?;
    dst.check_writable()?;
    if !operands[1..].iter().any(|source| source.reads(&dst.memory)) {
        plan.recording.replaces = dst.fills_memory();
        return fill(plan, &dst);
    }
    let apart = plan.temporary(dst.dtype, &dst.layout.shape);
    fill(plan, &apart)?;
    plan.assign(&dst, &apart.expr());
    Ok(())
}

/// `operands[0] ← operands[1]`
#[derive(Hash)]
pub(crate) struct Set;

impl Job for Set {
    fn record(&self, plan: &mut Plan, operands: &[&Expr]) -> Result<()> {
        let (dst, source) = (operands[0].view()?, operands[1]);
        plan.recording.replaces = dst.fills_memory() && !source.reads(&dst.memory);
        plan.set(&dst, source)
    }
}

/// Keeps all that a value hashes, so equal keys mean equal values and not just equal hashes.
#[derive(Default)]
pub(crate) struct Key(pub Vec<u8>);

impl Hasher for Key {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("a key is read whole")
    }
}

pub(crate) trait Keyed {
    fn write_key(&self, key: &mut Key);
}

impl<T: Hash + 'static> Keyed for T {
    fn write_key(&self, key: &mut Key) {
        (TypeId::of::<T>(), self).hash(key);
    }
}
