//! AVX2 and AVX-512.
#![allow(unsafe_code)]

#[allow(clippy::wildcard_imports)]
use std::arch::x86_64::*;
use std::ops::{BitAnd, BitOr, BitXor};

use bytemuck::cast;

use super::block::Block;
use super::kernel::{Kernel, Vector};
use super::vector::{Bits, Direction, Reals, Rows};

/// Proof that this CPU has AVX2, and perhaps AVX-512.
#[derive(Clone, Copy, Debug)]
pub struct Features {
    has_avx512: bool,
}

impl Features {
    /// The fastest comes last.
    pub fn detect() -> impl Iterator<Item = Self> {
        use std::arch::is_x86_feature_detected as has;
        let avx2 = has!("avx2") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("movbe") && has!("popcnt");
        let avx512 = avx2 && has!("avx512f") && has!("avx512vl") && has!("avx512bw");
        [avx2.then_some(Self { has_avx512: false }), avx512.then_some(Self { has_avx512: true })].into_iter().flatten()
    }

    pub fn has_avx512(self) -> bool {
        self.has_avx512
    }

    pub fn run<K: Kernel>(self, kernel: K) -> K::Output {
        // SAFETY: only `detect` makes this value, having seen the features on this CPU.
        unsafe { if self.has_avx512 { run_avx512(kernel) } else { run_avx2(kernel) } }
    }
}

#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,movbe,popcnt")]
fn run_avx2<K: Kernel>(kernel: K) -> K::Output {
    kernel.run::<Avx2, Avx2>()
}

/// The 256-bit code gains too, as the compiler fuses pairs of logic operations.
#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,movbe,popcnt,avx512f,avx512vl,avx512bw")]
fn run_avx512<K: Kernel>(kernel: K) -> K::Output {
    kernel.run::<Avx2, Avx512>()
}

#[derive(Clone, Copy)]
struct Avx2(__m256i);

#[derive(Clone, Copy)]
struct Avx512(__m512i);

macro_rules! simd {
    ($intrinsics:expr) => {
        // SAFETY: both types are private, and only the two functions above hand them out, so the CPU has their features.
        // No intrinsic used here touches memory.
        unsafe { $intrinsics }
    };
}

impl Bits for Avx2 {
    #[inline(always)]
    fn empty() -> Self {
        Self(simd!(_mm256_setzero_si256()))
    }

    #[inline(always)]
    fn without(self, other: Self) -> Self {
        Self(simd!(_mm256_andnot_si256(other.0, self.0)))
    }

    #[inline(always)]
    fn meets(self, other: Self) -> bool {
        // With AVX-512 enabled, the compiler turns `_mm256_testz_si256` into a slow chain of shuffles.
        let is_zero = simd!(_mm256_cmpeq_epi64((self & other).0, _mm256_setzero_si256()));
        simd!(_mm256_movemask_pd(_mm256_castsi256_pd(is_zero))) != 0b1111
    }
}

impl Rows for Avx2 {
    const LANES: usize = 4;

    #[inline(always)]
    fn load_rows(rows: &[u64]) -> Self {
        Self(bytemuck::pod_read_unaligned(bytemuck::cast_slice(&rows[..4])))
    }

    #[inline(always)]
    fn store_rows(self, rows: &mut [u64]) {
        rows[..4].copy_from_slice(&bytemuck::cast::<_, [u64; 4]>(self.0));
    }

    #[inline(always)]
    fn add_lanes(self, other: Self) -> Self {
        Self(simd!(_mm256_add_epi64(self.0, other.0)))
    }

    #[inline(always)]
    fn shift_right(self, columns: i32) -> Self {
        Self(simd!(_mm256_srl_epi64(self.0, _mm_cvtsi32_si128(columns))))
    }

    #[inline(always)]
    fn shift_lanes(self, direction: Direction) -> Self {
        Self(simd!(match direction {
            Direction::Up => _mm256_alignr_epi8::<8>(self.half_up(), self.0),
            Direction::Down => _mm256_alignr_epi8::<8>(self.0, self.half_down()),
            Direction::Left => _mm256_slli_epi64::<1>(self.0),
            Direction::Right => _mm256_srli_epi64::<1>(self.0),
        }))
    }
}

impl Vector for Avx2 {
    #[inline(always)]
    fn load(block: &Block) -> Self {
        Self(bytemuck::cast(*block))
    }

    #[inline(always)]
    fn block(self) -> Block {
        bytemuck::cast(self.0)
    }

    #[inline(always)]
    fn step(self, direction: Direction) -> Self {
        Self(simd!(match direction {
            Direction::Up => _mm256_alignr_epi8::<2>(self.half_up(), self.0),
            Direction::Down => _mm256_alignr_epi8::<14>(self.0, self.half_down()),
            Direction::Left => _mm256_slli_epi16::<1>(self.0),
            Direction::Right => _mm256_srli_epi16::<1>(self.0),
        }))
    }

    #[inline(always)]
    fn spill(self, direction: Direction) -> Self {
        Self(simd!(match direction {
            Direction::Up => _mm256_bslli_epi128::<14>(self.half_down()),
            Direction::Down => _mm256_bsrli_epi128::<14>(self.half_up()),
            Direction::Left => _mm256_srli_epi16::<15>(self.0),
            Direction::Right => _mm256_slli_epi16::<15>(self.0),
        }))
    }

    #[inline(always)]
    fn max_words(self, other: Self) -> Self {
        Self(simd!(_mm256_max_epu16(self.0, other.0)))
    }

    #[inline(always)]
    fn sub_words(self, other: Self) -> Self {
        Self(simd!(_mm256_subs_epu16(self.0, other.0)))
    }

    #[inline(always)]
    fn interleave_words(self, other: Self) -> [Self; 2] {
        let (low, high) = simd!((_mm256_unpacklo_epi16(self.0, other.0), _mm256_unpackhi_epi16(self.0, other.0)));
        simd!([Self(_mm256_permute2x128_si256::<0x20>(low, high)), Self(_mm256_permute2x128_si256::<0x31>(low, high))])
    }
}

// Byte shifts stay within a 128-bit half, so crossing the middle takes one of these.
impl Avx2 {
    #[inline(always)]
    fn half_up(self) -> __m256i {
        simd!(_mm256_permute2x128_si256::<0x81>(self.0, self.0))
    }

    #[inline(always)]
    fn half_down(self) -> __m256i {
        simd!(_mm256_permute2x128_si256::<0x08>(self.0, self.0))
    }
}

impl Bits for Avx512 {
    #[inline(always)]
    fn empty() -> Self {
        Self(simd!(_mm512_setzero_si512()))
    }

    #[inline(always)]
    fn without(self, other: Self) -> Self {
        Self(simd!(_mm512_andnot_si512(other.0, self.0)))
    }

    #[inline(always)]
    fn meets(self, other: Self) -> bool {
        simd!(_mm512_test_epi64_mask(self.0, other.0)) != 0
    }
}

// The truth tables of the three operands of a ternary instruction.
const A: i32 = 0xF0;
const B: i32 = 0xCC;
const C: i32 = 0xAA;

impl Rows for Avx512 {
    const LANES: usize = 8;

    #[inline(always)]
    fn load_rows(rows: &[u64]) -> Self {
        Self(bytemuck::pod_read_unaligned(bytemuck::cast_slice(&rows[..8])))
    }

    #[inline(always)]
    fn store_rows(self, rows: &mut [u64]) {
        rows[..8].copy_from_slice(&bytemuck::cast::<_, [u64; 8]>(self.0));
    }

    #[inline(always)]
    fn add_lanes(self, other: Self) -> Self {
        Self(simd!(_mm512_add_epi64(self.0, other.0)))
    }

    #[inline(always)]
    fn shift_right(self, columns: i32) -> Self {
        Self(simd!(_mm512_srl_epi64(self.0, _mm_cvtsi32_si128(columns))))
    }

    #[inline(always)]
    fn shift_lanes(self, direction: Direction) -> Self {
        Self(simd!(match direction {
            Direction::Up => _mm512_alignr_epi64::<1>(_mm512_setzero_si512(), self.0),
            Direction::Down => _mm512_alignr_epi64::<7>(self.0, _mm512_setzero_si512()),
            Direction::Left => _mm512_slli_epi64::<1>(self.0),
            Direction::Right => _mm512_srli_epi64::<1>(self.0),
        }))
    }

    #[inline(always)]
    fn with_both(self, first: Self, second: Self) -> Self {
        Self(simd!(_mm512_ternarylogic_epi64::<{ A | B | C }>(self.0, first.0, second.0)))
    }

    #[inline(always)]
    fn with_within(self, other: Self, mask: Self) -> Self {
        Self(simd!(_mm512_ternarylogic_epi64::<{ (A | B) & C }>(self.0, other.0, mask.0)))
    }

    #[inline(always)]
    fn within_without(self, mask: Self, other: Self) -> Self {
        Self(simd!(_mm512_ternarylogic_epi64::<{ A & B & !C }>(self.0, mask.0, other.0)))
    }
}

macro_rules! reals {
    ($type:ident, $add:ident, $mul:ident, $min:ident, |$one:ident, $other:ident| $interleave:expr) => {
        impl Reals for $type {
            #[inline(always)]
            fn load_reals(reals: &[f64]) -> Self {
                Self::load_rows(bytemuck::cast_slice(reals))
            }

            #[inline(always)]
            fn store_reals(self, reals: &mut [f64]) {
                self.store_rows(bytemuck::cast_slice_mut(reals));
            }

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                Self(cast(simd!($add(cast(self.0), cast(other.0)))))
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                Self(cast(simd!($mul(cast(self.0), cast(other.0)))))
            }

            #[inline(always)]
            fn lesser(self, other: Self) -> Self {
                Self(cast(simd!($min(cast(self.0), cast(other.0)))))
            }

            #[inline(always)]
            fn interleave_lanes(self, other: Self) -> [Self; 2] {
                let ($one, $other) = (self.0, other.0);
                let (low, high) = simd!($interleave);
                [Self(low), Self(high)]
            }
        }
    };
}

reals!(Avx2, _mm256_add_pd, _mm256_mul_pd, _mm256_min_pd, |one, other| {
    let (even, odd) = (_mm256_unpacklo_epi64(one, other), _mm256_unpackhi_epi64(one, other));
    (_mm256_permute2x128_si256::<0x20>(even, odd), _mm256_permute2x128_si256::<0x31>(even, odd))
});
reals!(Avx512, _mm512_add_pd, _mm512_mul_pd, _mm512_min_pd, |one, other| (
    _mm512_permutex2var_epi64(one, _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11), other),
    _mm512_permutex2var_epi64(one, _mm512_setr_epi64(4, 12, 5, 13, 6, 14, 7, 15), other)
));

macro_rules! operators {
    ($vector:ident: $($operator:ident::$method:ident = $intrinsic:ident),*) => {$(
        impl $operator for $vector {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(simd!($intrinsic(self.0, other.0)))
            }
        }
    )*};
}
operators!(Avx2: BitAnd::bitand = _mm256_and_si256, BitOr::bitor = _mm256_or_si256, BitXor::bitxor = _mm256_xor_si256);
operators!(Avx512: BitAnd::bitand = _mm512_and_si512, BitOr::bitor = _mm512_or_si512, BitXor::bitxor = _mm512_xor_si512);
