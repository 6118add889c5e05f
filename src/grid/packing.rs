//! The two binary encodings.

#[derive(Clone, Copy, Debug)]
pub(crate) enum Packing {
    Cells,
    Bits,
}

impl Packing {
    pub fn length(self, rows: usize, columns: usize) -> usize {
        match self {
            Self::Cells => rows * columns,
            Self::Bits => rows * columns.div_ceil(8),
        }
    }
}
