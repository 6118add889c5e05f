mod exact;
mod limits;
mod support;
