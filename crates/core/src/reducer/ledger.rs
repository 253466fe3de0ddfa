//! Turns a process's running totals into what each result added.

use super::recent::Recent;
use crate::{
    message::{ApiUsage, Key, ModelUsage, TurnResult},
    outcome::Usage,
};

#[derive(Clone, Copy, Debug, Default)]
pub struct Spend {
    pub usd: f64,
    pub usage: Usage,
}

/// What the totals may already include when the process starts.
#[derive(Clone, Copy, Default)]
pub enum Past {
    #[default]
    Nothing,
    Unknown,
    /// The totals that the previous attempt ended on.
    Known(Spend),
}

#[derive(Default)]
pub struct Ledger {
    pub past: Past,
    /// The totals of the last result.
    totals: Option<Spend>,
    last_index: Option<f64>,
    /// The tokens of assistant messages since the last result.
    unbilled: Usage,
    /// One API message comes as several assistant messages, each with its usage so far.
    replies: Recent<Usage, 32>,
}

impl Ledger {
    pub fn totals(&self) -> Option<Spend> {
        self.totals
    }

    /// The CLI's totals start again from zero.
    pub fn restart(&mut self) {
        self.totals = Some(Spend::default());
    }

    /// How many results were lost just before this one.
    pub fn count_result(&mut self, index: Option<f64>) -> usize {
        let Some(index) = index else { return 0 };
        (index - self.last_index.replace(index).unwrap_or(-1.0) - 1.0) as usize
    }

    /// Whether the API message is new.
    pub fn add_reply(&mut self, id: Key, usage: &ApiUsage) -> bool {
        let mut unidentified = Usage::default();
        let (counted, is_new) = if id.is_absent() { (&mut unidentified, true) } else { self.replies.entry(id) };
        let added = tokens(usage).since(*counted);
        *counted += added;
        self.unbilled += added;
        is_new
    }

    pub fn has_unbilled_replies(&self) -> bool {
        self.unbilled != Usage::default()
    }

    /// What is known of spend that no result will report: tokens, but no price.
    pub fn recover(&mut self) -> Spend {
        Spend { usd: 0.0, usage: std::mem::take(&mut self.unbilled) }
    }

    /// What a result added, and whether that is all of it and nothing else.
    pub fn bill(&mut self, result: &TurnResult, after_lost_result: bool, totals_continue: bool) -> (Spend, bool) {
        let Some(usd) = result.total_cost_usd.filter(|_| !result.is_zeroed()) else { return (self.recover(), false) };
        let (by_model, own_tokens) = (&result.model_usage.items, tokens(&result.usage));
        let totals = Spend { usd, usage: sum(by_model).usage };
        // Totals that fall to nothing without a reset are no refund.
        if usd == 0.0 && by_model.is_empty() && self.totals.is_some_and(|earlier| earlier.usd > 0.0) {
            let is_exact = !self.has_unbilled_replies();
            return (self.recover(), is_exact);
        }
        self.unbilled = Usage::default();
        let earlier = self.totals.replace(totals);
        let stated = &result.model_usage_since_last_result;
        if stated.is_present && !(after_lost_result && earlier.is_some()) {
            return (sum(&stated.items), !after_lost_result);
        }
        let (earlier, is_exact) = match (earlier, if totals_continue { self.past } else { Past::Nothing }) {
            (Some(earlier), _) | (None, Past::Known(earlier)) => (earlier, true),
            (None, Past::Nothing) => (Spend::default(), true),
            (None, Past::Unknown) => (Spend::default(), totals.usage == own_tokens),
        };
        let earlier = if usd < earlier.usd { Spend::default() } else { earlier };
        let usage = if by_model.is_empty() { own_tokens } else { totals.usage.since(earlier.usage) };
        (Spend { usd: usd - earlier.usd, usage }, is_exact)
    }
}

fn tokens(usage: &ApiUsage) -> Usage {
    Usage::of([
        usage.input_tokens,
        usage.output_tokens,
        usage.cache_read_input_tokens,
        usage.cache_creation_input_tokens,
    ])
}

fn sum(models: &[ModelUsage]) -> Spend {
    let mut spend = Spend::default();
    for model in models {
        spend.usd += model.usd.unwrap_or(0.0);
        spend.usage += Usage::of([model.input, model.output, model.cache_read, model.cache_creation]);
    }
    spend
}
