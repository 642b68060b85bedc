//! Every decision, as synchronous functions of plain values. Real runs and dry runs call the same ones.

pub mod apart;
pub mod balance;
pub mod failovers;
pub mod fit;
pub mod floor;
pub mod health;
pub mod hook;
pub mod journal;
pub mod live;
pub mod lock;
pub mod members;
pub mod opposite;
pub mod order;
pub mod outlook;
pub mod peak;
pub mod poll;
pub mod prepare;
pub mod raise;
pub mod ready;
pub mod release;
pub mod revert;
pub mod schedule;
pub mod shift;
pub mod target;
pub mod trigger;
pub mod unanswered;
