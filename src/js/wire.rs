//! Arguments and sources as flat lists of numbers. `wire.ts` is the other end.
//!
//! A source lives in JavaScript in this form, so a view holds no wasm memory. It opens with what
//! TypeScript shows of it: the dtype, the position, the result's memory id, and the shape. A
//! tensor's ends with its strides and offset.

use crate::dtype::DType;
use crate::error::Result;
use crate::gpu::Context;
use crate::layout::Layout;
use crate::scalar::Scalar;
use crate::source::{BinaryOp, Expr, Memory, Node, Op};
use wasm_bindgen::JsValue;

/// A binary operation's code follows these.
const OPS: [Op; 10] = [
    Op::Load,
    Op::AtomicLoad,
    Op::Position,
    Op::Constant,
    Op::Lookup,
    Op::Texel,
    Op::Pixel,
    Op::Cast,
    Op::Transform,
    Op::Formula,
];

pub(super) struct Reader<'a> {
    context: &'a Context,
    words: std::slice::Iter<'a, f64>,
}

impl<'a> Reader<'a> {
    pub fn new(context: &'a Context, words: &'a [f64]) -> Self {
        Reader { context, words: words.iter() }
    }

    pub fn number(&mut self) -> f64 {
        self.words.next().copied().unwrap_or(0.0)
    }

    pub fn int(&mut self) -> i64 {
        self.number() as i64
    }

    /// A count, or the place of a choice in its list.
    pub fn index(&mut self) -> usize {
        self.number() as usize
    }

    /// A boolean, or whether an optional value follows.
    pub fn flag(&mut self) -> bool {
        self.number() != 0.0
    }

    pub fn optional_int(&mut self) -> Option<i64> {
        self.flag().then(|| self.int())
    }

    pub fn ints(&mut self) -> Vec<i64> {
        let mut list = vec![0; self.index()];
        list.iter_mut().for_each(|item| *item = self.int());
        list
    }

    pub fn optional_ints(&mut self) -> Option<Vec<i64>> {
        self.flag().then(|| self.ints())
    }

    pub fn array<const N: usize>(&mut self) -> [i64; N] {
        let mut array = [0; N];
        array.iter_mut().for_each(|item| *item = self.int());
        array
    }

    /// Code points.
    pub fn text(&mut self) -> String {
        let mut text = String::new();
        for _ in 0..self.index() {
            text.push(char::from_u32(self.number() as u32).unwrap_or(char::REPLACEMENT_CHARACTER));
        }
        text
    }

    pub fn optional_text(&mut self) -> Option<String> {
        self.flag().then(|| self.text())
    }

    pub fn dtype(&mut self) -> DType {
        DType::ALL[self.index()]
    }

    pub fn usage(&mut self) -> wgpu::BufferUsages {
        crate::gpu::adopt::usages(self.number())
    }

    pub fn scalar(&mut self) -> Scalar {
        let (kind, a, b) = (self.index(), self.number(), self.number());
        match kind {
            0 => Scalar::Float(a),
            1 => Scalar::Int(i128::from(a as i64) << 32 | i128::from(b as u32)),
            _ => Scalar::Complex(a, b),
        }
    }

    /// Refuses one that was disposed.
    pub fn source(&mut self) -> Result<Expr> {
        let [_, position, _] = self.array();
        let mut expr = Expr { shape: self.ints(), nodes: Vec::new(), position };
        for _ in 0..self.index() {
            let code = self.index();
            let op = OPS.get(code).copied().unwrap_or_else(|| Op::Binary(BinaryOp::ALL[code - OPS.len()]));
            let mut node = Node::new(op, self.dtype());
            for _ in 0..self.index() {
                node.term.inputs.push(self.index());
            }
            node.term.text = self.text();
            node.bits = self.array().map(|word| word as u32);
            if self.flag() {
                let [id, identity, bytes, capacity] = self.array();
                node.memory = Some(Memory { id, identity, bytes, capacity });
            }
            if op.has_layout() {
                node.layout = Some(Layout { shape: expr.shape.clone(), strides: self.ints(), offset: self.int() });
            }
            expr.nodes.push(node);
        }
        self.context.check(&expr)?;
        Ok(expr)
    }

    pub fn optional_source(&mut self) -> Result<Option<Expr>> {
        self.flag().then(|| self.source()).transpose()
    }

    pub fn sources(&mut self) -> Result<Vec<Expr>> {
        let mut sources = Vec::new();
        for _ in 0..self.index() {
            sources.push(self.source()?);
        }
        Ok(sources)
    }
}

#[derive(Default)]
pub(super) struct Words(Vec<f64>);

impl Words {
    pub fn ints(&mut self, ints: &[i64]) -> &mut Self {
        ints.iter().for_each(|&int| self.0.push(int as f64));
        self
    }

    pub fn list(&mut self, ints: &[i64]) -> &mut Self {
        self.ints(&[ints.len() as i64]).ints(ints)
    }

    pub fn source(&mut self, expr: &Expr) -> &mut Self {
        let id = expr.nodes.last().and_then(|node| node.memory).map_or(-1, |memory| memory.id);
        self.ints(&[expr.dtype() as i64, expr.position, id]).list(&expr.shape).ints(&[expr.nodes.len() as i64]);
        for Node { term, bits, memory, layout } in &expr.nodes {
            let code = match term.op {
                Op::Binary(op) => OPS.len() + op as usize,
                op => OPS.iter().position(|&known| known == op).unwrap_or(0),
            };
            self.ints(&[code as i64, term.dtype as i64, term.inputs.len() as i64]);
            term.inputs.iter().for_each(|&input| self.0.push(input as f64));
            self.ints(&[term.text.chars().count() as i64]);
            term.text.chars().for_each(|letter| self.0.push(u32::from(letter).into()));
            self.ints(&bits.map(i64::from));
            match memory {
                Some(memory) => self.ints(&[1, memory.id, memory.identity, memory.bytes, memory.capacity]),
                None => self.ints(&[0]),
            };
            if let Some(layout) = layout {
                self.list(&layout.strides).ints(&[layout.offset]);
            }
        }
        self
    }

    pub fn finish(&self) -> JsValue {
        js_sys::Float64Array::from(&self.0[..]).into()
    }
}
