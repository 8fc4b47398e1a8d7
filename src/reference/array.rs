//! A dense array whose every view is spelled out, element by element.

/// Row-major items: element bits to follow values, or positions to follow a view.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array<T> {
    /// The extent of each axis.
    pub shape: Vec<usize>,
    /// The product of the extents of them.
    pub items: Vec<T>,
}

/// Calls `visit` with each index of a shape, in row-major order.
pub(super) fn for_each_index(shape: &[usize], mut visit: impl FnMut(&[usize])) {
    let mut index = vec![0; shape.len()];
    for _ in 0..shape.iter().product() {
        visit(&index);
        for axis in (0..shape.len()).rev() {
            index[axis] += 1;
            if index[axis] < shape[axis] {
                break;
            }
            index[axis] = 0;
        }
    }
}

impl<T: Copy> Array<T> {
    /// The array with `item(index)` at each index.
    pub fn from_fn(shape: &[usize], mut item: impl FnMut(&[usize]) -> T) -> Self {
        let mut items = Vec::new();
        for_each_index(shape, |index| items.push(item(index)));
        Array { shape: shape.to_vec(), items }
    }

    /// The item at an index.
    pub fn at(&self, index: &[usize]) -> T {
        self.items[index.iter().zip(&self.shape).fold(0, |flat, (i, extent)| flat * extent + i)]
    }

    /// Each item changed.
    pub fn map<U>(&self, change: impl FnMut(T) -> U) -> Array<U> {
        Array { shape: self.shape.clone(), items: self.items.iter().copied().map(change).collect() }
    }

    /// Each item combined with the one of another array, which is broadcast to this shape.
    pub fn zip<U: Copy, V>(&self, other: &Array<U>, mut combine: impl FnMut(T, U) -> V) -> Array<V> {
        let pairs = self.items.iter().zip(other.broadcast_to(&self.shape).items);
        Array { shape: self.shape.clone(), items: pairs.map(|(&a, b)| combine(a, b)).collect() }
    }

    /// Axis `k` of the result is axis `axes[k]`.
    pub fn permute(&self, axes: &[usize]) -> Self {
        let shape: Vec<usize> = axes.iter().map(|&axis| self.shape[axis]).collect();
        let mut from = vec![0; axes.len()];
        Array::from_fn(&shape, |index| {
            axes.iter().zip(index).for_each(|(&axis, &i)| from[axis] = i);
            self.at(&from)
        })
    }

    /// The listed indices of one axis: a slice, a flip, a pad or a take.
    pub fn pick(&self, axis: usize, indices: &[usize]) -> Self {
        let mut shape = self.shape.clone();
        shape[axis] = indices.len();
        Array::from_fn(&shape, |index| {
            let mut from = index.to_vec();
            from[axis] = indices[index[axis]];
            self.at(&from)
        })
    }

    /// Drops the listed axes, and gives one item for all those along them, which `fold` sees in row-major order.
    pub fn fold_axes<U>(&self, axes: &[usize], mut fold: impl FnMut(&[T]) -> U) -> Array<U> {
        let (folded, kept): (Vec<usize>, Vec<usize>) = (0..self.shape.len()).partition(|axis| axes.contains(axis));
        let Array { shape, items } = self.permute(&[&kept[..], &folded].concat());
        let (shape, along) = shape.split_at(kept.len());
        let length: usize = along.iter().product();
        let lines = (0..shape.iter().product()).map(|line: usize| fold(&items[line * length..][..length]));
        Array { shape: shape.to_vec(), items: lines.collect() }
    }

    /// Each line along an axis replaced by one of `length` items.
    pub fn map_lines<U: Copy>(&self, axis: usize, length: usize, change: impl FnMut(&[T]) -> Vec<U>) -> Array<U> {
        let Array { mut shape, items } = self.fold_axes(&[axis], change);
        let mut axes: Vec<usize> = (0..shape.len()).collect();
        axes.insert(axis, shape.len());
        shape.push(length);
        Array { shape, items: items.concat() }.permute(&axes)
    }

    /// The same items in another shape.
    pub fn reshape(&self, shape: &[usize]) -> Self {
        assert_eq!(shape.iter().product::<usize>(), self.items.len());
        Array { shape: shape.to_vec(), items: self.items.clone() }
    }

    /// Unit and missing axes repeated.
    pub fn broadcast_to(&self, shape: &[usize]) -> Self {
        if shape == self.shape {
            return self.clone();
        }
        Array::from_fn(shape, |index| {
            let own = index[shape.len() - self.shape.len()..].iter().zip(&self.shape);
            self.at(&own.map(|(&i, &extent)| if extent == 1 { 0 } else { i }).collect::<Vec<_>>())
        })
    }

    /// This array followed by another along an axis.
    pub fn join(&self, other: &Self, axis: usize) -> Self {
        let mut shape = self.shape.clone();
        shape[axis] += other.shape[axis];
        Array::from_fn(&shape, |index| match index[axis].checked_sub(self.shape[axis]) {
            None => self.at(index),
            Some(beyond) => other.at(&[&index[..axis], &[beyond], &index[axis + 1..]].concat()),
        })
    }
}
