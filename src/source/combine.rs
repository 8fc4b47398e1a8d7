//! Joins the trees of several sources under a new node.

use super::{Expr, Node, NodeId, Op};
use crate::error::{Result, ensure};
use crate::layout::broadcast_shapes;

/// The most operations and operands in one source.
pub const MAX_NODES: usize = 1024;
/// The most tensors and counters in one source.
pub const MAX_INPUTS: usize = 64;

impl Expr {
    /// The source that `node` computes from `inputs`, which are broadcast together.
    /// Until then, the node names each input by its place in `inputs`.
    pub fn combine(mut node: Node, inputs: &[&Expr]) -> Result<Expr> {
        let shape = inputs.iter().try_fold(Vec::new(), |shape, input| broadcast_shapes(&shape, &input.shape))?;
        let mut nodes = Vec::with_capacity(inputs.iter().map(|input| input.nodes.len()).sum::<usize>() + 1);
        let mut roots = Vec::with_capacity(inputs.len());
        for input in inputs {
            let is_ready = input.shape == shape || input.layouts().next().is_none();
            roots.push(graft(
                &mut nodes,
                if is_ready { input.nodes.clone() } else { input.broadcast_to(&shape)?.nodes },
            ));
        }
        node.term.op.inputs_mut().into_iter().for_each(|input| *input = roots[*input]);
        nodes.push(node);

        let result = Expr { position: position(inputs, &shape), shape, nodes };
        let (count, operands) = (result.nodes.len(), result.layouts().count());
        ensure!(
            count <= MAX_NODES && operands <= MAX_INPUTS,
            LimitExceeded,
            "a source of {count} nodes and {operands} inputs is past the limit of {MAX_NODES} and {MAX_INPUTS}; call copy() on a part"
        );
        Ok(result)
    }
}

/// The result may step back only as far as every input that moves with it.
fn position(inputs: &[&Expr], shape: &[i64]) -> i64 {
    let whole = || inputs.iter().filter(|input| input.shape == shape);
    let moving = whole().filter(|input| input.layouts().next().is_some());
    moving.map(|input| input.position).min().or(whole().map(|input| input.position).max()).unwrap_or(0)
}

/// Adds a tree's nodes, and gives the place of its root. Subtrees that are already there are shared,
/// so `x = x.add(x)` does not double. A constant is shared only with its parent, or a new value
/// could change the tree's form and need a new pipeline.
fn graft(nodes: &mut Vec<Node>, added: Vec<Node>) -> NodeId {
    let known = nodes.len();
    if known == 0 || added.len() == 1 && added[0].term.op == Op::Constant {
        nodes.extend(added);
        return nodes.len() - 1;
    }
    let mut places: Vec<Option<NodeId>> = Vec::with_capacity(added.len());
    for node in &added {
        if node.term.op == Op::Constant {
            places.push(None);
            continue;
        }
        let is_same = |new: NodeId, old: NodeId| places[new].map_or(added[new] == nodes[old], |place| place == old);
        let twin = nodes[..known].iter().position(|old| is_twin(node, old, &is_same));
        let place = twin.unwrap_or_else(|| {
            let mut node = node.clone();
            for input in node.term.op.inputs_mut() {
                *input = *places[*input].get_or_insert_with(|| push(nodes, added[*input].clone()));
            }
            push(nodes, node)
        });
        places.push(Some(place));
    }
    places[added.len() - 1].expect("only a lone node is both a root and a constant")
}

fn push(nodes: &mut Vec<Node>, node: Node) -> NodeId {
    nodes.push(node);
    nodes.len() - 1
}

/// Whether two nodes are equal once their inputs are compared by `is_same`.
fn is_twin(new: &Node, old: &Node, is_same: &dyn Fn(NodeId, NodeId) -> bool) -> bool {
    let same_kind = std::mem::discriminant(&new.term.op) == std::mem::discriminant(&old.term.op);
    if !same_kind
        || (new.term.dtype, new.memory, &new.layout, new.reach) != (old.term.dtype, old.memory, &old.layout, old.reach)
    {
        return false;
    }
    let (mut new, mut old) = (new.term.op.clone(), old.term.op.clone());
    for (ours, theirs) in new.inputs_mut().into_iter().zip(old.inputs_mut()) {
        if !is_same(*ours, *theirs) {
            return false;
        }
        *ours = *theirs;
    }
    new == old
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layout::Layout;
    use crate::source::BinaryOp::{Add, Mul};

    #[test]
    fn equal_subtrees_are_shared_and_equal_constants_are_not() {
        let [x, y] = [[3, 1], [1, 3]].map(|shape| Expr::positions(Layout::dense(&shape)));
        let mut doubled = x.with_scalar(Mul, 2).unwrap();
        for _ in 0..100 {
            doubled = doubled.binary(Add, &doubled).unwrap();
        }
        assert_eq!(doubled.nodes.len(), 103);

        let form = |scale: i64| x.with_scalar(Mul, 2).unwrap().binary(Add, &y.with_scalar(Mul, scale).unwrap());
        assert!(form(2).unwrap().terms() == form(3).unwrap().terms());
    }
}
