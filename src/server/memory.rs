//! The memory budget: every rule about memory, and the only place that waits for it.
//!
//! Whoever holds memory holds a [`Lease`]. What finds no room waits its turn, messages in one queue and jobs in
//! another. `docs/architecture.md` has the rules, and why every wait ends.

mod account;
pub mod allocator;
mod budget;
mod freeing;
mod ledger;
mod shares;

pub use account::{Account, Holdings, Lease, QUICK_RESULTS, Workspace};
pub use budget::Budget;
pub use freeing::{Allocator, free};
pub use ledger::{QUICK_MESSAGE, Use};
