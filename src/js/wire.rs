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
use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "../wire.js")]
extern "C" {
    /// A copy as a plain array, which JavaScript allocates far faster than a typed one.
    fn keep(words: &[f64]) -> JsValue;
}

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
        let count = self.index();
        self.words.by_ref().take(count).map(|&number| number as i64).collect()
    }

    pub fn optional_ints(&mut self) -> Option<Vec<i64>> {
        self.flag().then(|| self.ints())
    }

    pub fn array<const N: usize>(&mut self) -> [i64; N] {
        let mut array = [0; N];
        array.iter_mut().for_each(|item| *item = self.int());
        array
    }

    /// UTF-8.
    pub fn text(&mut self) -> String {
        let count = self.index();
        if count == 0 {
            return String::new();
        }
        let mut bytes = vec![0; count];
        bytes.iter_mut().for_each(|byte| *byte = self.number() as u8);
        String::from_utf8(bytes).unwrap_or_default()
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
        let count = self.index();
        expr.nodes.reserve_exact(count);
        for _ in 0..count {
            let memory = self.flag().then(|| self.array()).map(|[id, identity, bytes, capacity]| Memory {
                id,
                identity,
                bytes,
                capacity,
            });
            let code = self.index();
            let op = Op::PLAIN.get(code).copied().unwrap_or_else(|| Op::Binary(BinaryOp::ALL[code - Op::PLAIN.len()]));
            let mut node = Node { memory, ..Node::new(op, self.dtype()) };
            for _ in 0..self.index() {
                node.term.inputs.push(self.index());
            }
            node.term.text = self.text();
            node.bits = self.array().map(|word| word as u32);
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

pub(super) fn numbers(list: Vec<i64>) -> JsValue {
    keep(&list.into_iter().map(|number| number as f64).collect::<Vec<_>>())
}

pub(super) fn source_words(expr: &Expr) -> JsValue {
    let id = expr.nodes.last().and_then(|node| node.memory).map_or(-1, |memory| memory.id);
    let mut words = Vec::with_capacity(32);
    words.extend_from_slice(&[expr.dtype() as i64, expr.position, id, expr.shape.len() as i64]);
    words.extend_from_slice(&expr.shape);
    words.push(expr.nodes.len() as i64);
    for node in &expr.nodes {
        match node.memory {
            Some(Memory { id, identity, bytes, capacity }) => {
                words.extend_from_slice(&[1, id, identity, bytes, capacity])
            }
            None => words.push(0),
        }
        node.describe(&mut words);
    }
    numbers(words)
}
