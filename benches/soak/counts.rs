//! What became of every problem that was sent.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tonic::Status;

use crate::cases::Case;
use crate::support::shared::wire::Outcome;

#[derive(Clone, Copy, PartialEq)]
pub enum Count {
    Sent,
    Answered,
    Refused,
    /// Given up by their own client, through a cancel, a deadline or a stall.
    Abandoned,
    Wrong,
    Lost,
    /// Calls, not problems.
    Resumed,
}

#[derive(Default)]
pub struct Counts([AtomicUsize; 7]);

impl Counts {
    pub fn add(&self, kind: Count, count: usize) {
        self.0[kind as usize].fetch_add(count, Relaxed);
    }

    /// Accounts for `cases`. Those without a result count as `rest`.
    pub fn judge(&self, cases: &[&Case], results: &[Outcome], end: &Status, rest: Count) {
        let right = cases.iter().zip(results).filter(|((_, expected), result)| result.as_ref() == Ok(expected)).count();
        let missing = cases.len().saturating_sub(results.len());
        if rest == Count::Lost && missing > 0 {
            eprintln!("lost {missing}: {end:?}");
        }
        if right < results.len() {
            eprintln!("wrong {}: {:?}", results.len() - right, results.iter().find_map(|result| result.as_ref().err()));
        }
        self.add(Count::Sent, cases.len());
        self.add(Count::Answered, right);
        self.add(Count::Wrong, results.len() - right);
        self.add(rest, missing);
    }

    /// Prints a row, and returns whether all is well.
    pub fn report(&self, clients: &str) -> bool {
        let [sent, answered, refused, abandoned, wrong, lost, resumed] =
            self.0.each_ref().map(|count| count.load(Relaxed));
        println!("| {clients} | {sent} | {answered} | {refused} | {abandoned} | {wrong} | {lost} | {resumed} |");
        wrong + lost == 0 && answered > 0
    }
}
