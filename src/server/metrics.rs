//! Prometheus metrics. Every label comes from a fixed set, never from a client.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use prometheus::core::Collector;
use prometheus::{
    Histogram, HistogramOpts, HistogramVec, IntCounterVec, IntGauge, IntGaugeVec, Opts, Registry, TextEncoder,
    exponential_buckets,
};
use tonic::Code;

use super::error::Error;
use super::log_limit::LogLimit;
use super::memory::{Budget, Use};

pub const METHODS: [&str; 2] = ["Solve", "SolveBatch"];
const OUTCOMES: [&str; 3] = ["route", "no_route", "error"];
const REFUSALS: [&str; 10] = [
    "message_size",
    "request_count",
    "never_fits",
    "stall",
    "memory",
    "calls",
    "shutdown",
    "token",
    "connections",
    "handshake",
];

/// Problems by outcome, gathered by one job so that workers do not contend for the counters.
#[derive(Default)]
pub struct Tally {
    pub route: usize,
    pub no_route: usize,
    pub error: usize,
}

impl Tally {
    pub fn total(&self) -> usize {
        self.route + self.no_route + self.error
    }
}

pub struct Metrics {
    registry: Registry,
    problems: IntCounterVec,
    calls: IntCounterVec,
    refusals: IntCounterVec,
    call_duration: HistogramVec,
    queue_wait: Histogram,
    open_calls: IntGauge,
    workers: IntGauge,
    busy_workers: IntGauge,
    budget: IntGauge,
    budget_used: IntGaugeVec,
    budget_spare: IntGauge,
    /// With no labels. Unlike a plain gauge, it is absent until it is set.
    tls_expiry: IntGaugeVec,
}

impl Metrics {
    pub fn new(workers: usize, budget: usize) -> prometheus::Result<Self> {
        fn add<C: Collector + Clone + 'static>(to: &Registry, metric: prometheus::Result<C>) -> prometheus::Result<C> {
            metric.and_then(|metric| to.register(Box::new(metric.clone())).map(|()| metric))
        }
        let registry = Registry::new_custom(Some("safewalk".into()), None)?;
        let buckets = exponential_buckets(25e-6, 4.0, 12)?;
        let seconds = |name, help| HistogramOpts::new(name, help).buckets(buckets.clone());
        let counter = |name, help, labels: &[&str]| add(&registry, IntCounterVec::new(Opts::new(name, help), labels));
        let gauge = |name, help| add(&registry, IntGauge::new(name, help));
        let call_duration = seconds("call_duration_seconds", "Time from a call's headers to its end.");
        let queue_wait = seconds("queue_wait_seconds", "Time that a job waited for a worker.");
        let budget_used = Opts::new("memory_used_bytes", "The part of the memory budget in use.");
        let tls_expiry = Opts::new("tls_expiry_timestamp_seconds", "When the TLS certificate expires.");
        let metrics = Self {
            problems: counter("problems_total", "Problems answered.", &["outcome"])?,
            calls: counter("calls_total", "Calls ended.", &["method", "code"])?,
            refusals: counter("refusals_total", "Requests, calls and connections that met a limit.", &["reason"])?,
            call_duration: add(&registry, HistogramVec::new(call_duration, &["method"]))?,
            queue_wait: add(&registry, Histogram::with_opts(queue_wait))?,
            open_calls: gauge("open_calls", "Calls in progress.")?,
            workers: gauge("workers", "Worker threads.")?,
            busy_workers: gauge("busy_workers", "Worker threads that are running a job.")?,
            budget: gauge("memory_budget_bytes", "The memory budget.")?,
            budget_used: add(&registry, IntGaugeVec::new(budget_used, &["use"]))?,
            budget_spare: gauge("memory_spare_bytes", "The part of the searches' memory that is only kept for reuse.")?,
            tls_expiry: add(&registry, IntGaugeVec::new(tls_expiry, &[]))?,
            registry,
        };
        metrics.workers.set(workers as i64);
        metrics.budget.set(budget as i64);
        // A series that begins at its first event hides that event from `rate`.
        metrics.count_problems(&Tally::default());
        for reason in REFUSALS {
            metrics.refusals.with_label_values(&[reason]).inc_by(0);
        }
        for method in METHODS {
            metrics.call_duration.with_label_values(&[method]);
            for code in (0..=Code::Unauthenticated as i32).map(Code::from) {
                metrics.calls.with_label_values(&[method, code_name(code)]);
            }
        }
        Ok(metrics)
    }

    pub fn count_problems(&self, tally: &Tally) {
        for (outcome, count) in OUTCOMES.into_iter().zip([tally.route, tally.no_route, tally.error]) {
            self.problems.with_label_values(&[outcome]).inc_by(count as u64);
        }
    }

    pub fn count_call(&self, method: &str, code: Code, took: Duration) {
        self.calls.with_label_values(&[method, code_name(code)]).inc();
        self.call_duration.with_label_values(&[method]).observe(took.as_secs_f64());
    }

    pub fn count_queue_wait(&self, waited: Duration) {
        self.queue_wait.observe(waited.as_secs_f64());
    }

    pub fn count_refusal(&self, reason: &'static str) {
        self.refusals.with_label_values(&[reason]).inc();
    }

    pub fn count_error(&self, error: &Error) {
        static OVERLOADS: LogLimit = LogLimit::new();
        let Some(reason) = error.refusal() else { return };
        self.count_refusal(reason);
        if matches!(error, Error::NoMemory | Error::Preempted | Error::TooManyCalls)
            && let Some(times) = OVERLOADS.admit()
        {
            tracing::warn!(times, reason, "overloaded; add a replica, or raise --memory-budget or --max-calls");
        }
    }

    pub fn set_tls_expiry(&self, expiry: SystemTime) {
        let seconds = expiry.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        self.tls_expiry.with_label_values::<&str>(&[]).set(seconds as i64);
    }

    pub fn render(&self, open_calls: usize, busy_workers: usize, budget: &Budget) -> prometheus::Result<String> {
        self.open_calls.set(open_calls as i64);
        self.busy_workers.set(busy_workers as i64);
        let (used, spare) = budget.in_use();
        self.budget_spare.set(spare as i64);
        for (label, bytes) in Use::LABELS.into_iter().zip(used) {
            self.budget_used.with_label_values(&[label]).set(bytes as i64);
        }
        TextEncoder::new().encode_to_string(&self.registry.gather())
    }
}

pub fn code_name(code: Code) -> &'static str {
    match code {
        Code::Ok => "OK",
        Code::Cancelled => "CANCELLED",
        Code::InvalidArgument => "INVALID_ARGUMENT",
        Code::NotFound => "NOT_FOUND",
        Code::OutOfRange => "OUT_OF_RANGE",
        Code::DeadlineExceeded => "DEADLINE_EXCEEDED",
        Code::ResourceExhausted => "RESOURCE_EXHAUSTED",
        Code::Unimplemented => "UNIMPLEMENTED",
        Code::Internal => "INTERNAL",
        Code::Unavailable => "UNAVAILABLE",
        Code::Unauthenticated => "UNAUTHENTICATED",
        _ => "UNKNOWN",
    }
}
