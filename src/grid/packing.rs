//! The binary encodings.

#[derive(Clone, Copy, Debug)]
pub(crate) enum Packing {
    Cells,
    Bits,
    Reals,
}

impl Packing {
    pub fn length(self, rows: usize, columns: usize) -> usize {
        match self {
            Self::Cells => rows * columns,
            Self::Reals => rows * columns * size_of::<f32>(),
            Self::Bits => rows * columns.div_ceil(8),
        }
    }
}
