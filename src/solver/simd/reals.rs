//! Real numbers in the portable vector.

use super::block::Block;
use super::vector::Reals;

impl Reals for Block {
    #[inline(always)]
    fn load_reals(reals: &[f64]) -> Self {
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(&reals[..4]))
    }

    #[inline(always)]
    fn store_reals(self, reals: &mut [f64]) {
        reals[..4].copy_from_slice(&self.0.map(f64::from_bits));
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        zip(self, other, |one, other| one + other)
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        zip(self, other, |one, other| one * other)
    }

    #[inline(always)]
    fn lesser(self, other: Self) -> Self {
        zip(self, other, |one, other| if one < other { one } else { other })
    }

    #[inline(always)]
    fn interleave_lanes(self, Self(other): Self) -> [Self; 2] {
        [0, 2].map(|lane| Self([self.0[lane], other[lane], self.0[lane + 1], other[lane + 1]]))
    }
}

#[inline(always)]
fn zip(one: Block, other: Block, each: impl Fn(f64, f64) -> f64) -> Block {
    let [one, other]: [[f64; 4]; 2] = bytemuck::cast([one, other]);
    bytemuck::cast::<[f64; 4], _>(std::array::from_fn(|lane| each(one[lane], other[lane])))
}
