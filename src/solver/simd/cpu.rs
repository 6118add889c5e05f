//! Picks the vector types at run time.

use super::block::Block;
use super::kernel::{Kernel, Vector};
use super::vector::Rows;
#[cfg(target_arch = "x86_64")]
use super::x86::Features;

/// A set of instructions that this CPU is known to have.
#[derive(Clone, Copy, Debug)]
pub enum Cpu {
    Portable,
    #[cfg(target_arch = "x86_64")]
    X86(Features),
}

impl Cpu {
    /// Every set that this CPU has, the fastest last.
    pub fn available() -> impl Iterator<Item = Self> {
        let all = std::iter::once(Self::Portable);
        #[cfg(target_arch = "x86_64")]
        let all = all.chain(Features::detect().map(Self::X86));
        all
    }

    pub fn fastest() -> Self {
        Self::available().last().unwrap_or(Self::Portable)
    }

    pub fn name(self) -> &'static str {
        match (matches!(self, Self::Portable), self.has_512_bits()) {
            (true, _) => "portable",
            (false, false) => "avx2",
            (false, true) => "avx512",
        }
    }

    pub fn has_512_bits(self) -> bool {
        match self {
            Self::Portable => false,
            #[cfg(target_arch = "x86_64")]
            Self::X86(features) => features.has_avx512(),
        }
    }

    pub fn run<K: Kernel>(self, kernel: K) -> K::Output {
        match self {
            Self::Portable => kernel.run::<Block, Block>(),
            #[cfg(target_arch = "x86_64")]
            Self::X86(features) => features.run(kernel),
        }
    }

    /// Runs plain code, compiled for this set. `work`, and what it calls, must be `#[inline(always)]` to gain from that.
    pub fn run_plain<T>(self, work: impl FnOnce() -> T) -> T {
        struct Plain<F>(F);

        impl<T, F: FnOnce() -> T> Kernel for Plain<F> {
            type Output = T;

            #[inline(always)]
            fn run<V: Vector, W: Rows>(self) -> T {
                self.0()
            }
        }
        self.run(Plain(work))
    }
}
