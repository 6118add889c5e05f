mod exact;
mod limits;
mod plan;
mod support;
