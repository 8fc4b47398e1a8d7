//! Where a tensor's elements lie in host data.

use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::layout::Layout;
use std::ops::Range;

/// Where elements lie in a buffer or in host data, counted in elements. The default is dense from the start.
#[derive(Clone, Copy, Debug, Default)]
pub struct Strided<'a> {
    /// The distance between neighbours along each axis.
    pub strides: Option<&'a [i64]>,
    /// The position of the first element.
    pub offset: Option<i64>,
}

impl<'a> Strided<'a> {
    /// Both the strides and the offset.
    pub fn new(strides: &'a [i64], offset: i64) -> Self {
        Strided { strides: Some(strides), offset: Some(offset) }
    }
}

/// The part of some host data that a shape reaches.
pub(crate) struct HostSpan {
    pub bytes: Range<i64>,
    /// Counted from the start of those bytes.
    pub layout: Layout,
}

impl HostSpan {
    /// Without strides or an offset, the elements must fill the data exactly.
    pub fn new(data_bytes: i64, dtype: DType, shape: &[i64], at: Strided) -> Result<HostSpan> {
        let (mut layout, width) = (Layout::new(shape, at.strides, at.offset.unwrap_or(0))?, dtype.width());
        let length = data_bytes / width;
        if at.strides.is_none() && at.offset.is_none() {
            ensure!(data_bytes % width == 0, InvalidDimensions, "{data_bytes} bytes are not whole {dtype} elements");
            ensure!(
                layout.size() == length,
                InvalidDimensions,
                "the data has {length} elements of {dtype}, and shape {shape:?} needs {}",
                layout.size()
            );
        }
        layout.check_within(length)?;
        let (low, high) = if layout.size() == 0 { (layout.offset, layout.offset) } else { layout.span() };
        layout.offset -= low;
        let bytes = if low < high { low * width..high * width } else { 0..0 };
        Ok(HostSpan { bytes, layout })
    }

    pub fn length(&self) -> i64 {
        self.bytes.end - self.bytes.start
    }
}
