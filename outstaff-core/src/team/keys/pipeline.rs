//! `pipeline`.

use std::collections::BTreeMap;

use crate::ids::PolicyId;
use crate::team::{Condition, Seconds, Template};

section! {
    /// How events become work.
    PipelineSettings {
        /// How wakes are held.
        wake: WakeTiming,
        /// How notices to humans are held.
        notify: NoticeTiming,
        /// How much a round is told.
        context: ContextLimits,
        /// Changes to single policies, by id: built-in ones, the team's own, and those that the program adds.
        policies: BTreeMap<PolicyId, PolicyOverride>,
    }
}

section! {
    /// How wakes are held.
    WakeTiming {
        /// How long a wake waits for others on its subject. Unset, it is 60; on the built-in workplace 5, and
        /// nothing for an assignment or a review.
        coalesce_seconds: Option<Seconds>,
    }
}

section! {
    /// How notices to humans are held.
    NoticeTiming {
        /// How long a notice to a human waits for others. Unset, it is 60, or the poll interval and 15 when that is
        /// longer.
        debounce_seconds: Option<Seconds>,
    }
}

section! {
    /// How much a round is told.
    ContextLimits {
        /// How many comments of each ticket a round is told.
        comments: usize = 10,
        /// Messages of each chat thread.
        messages: usize = 20,
        /// Review threads of each pull request.
        threads: usize = 20,
        /// Review comments of each ticket.
        reviews: usize = 20,
        /// Linked tickets, pull requests, documents and threads.
        items: usize = 12,
        /// Characters of each text.
        body_chars: usize = 4000,
    }
}

section! {
    /// Changes to one policy.
    PolicyOverride {
        /// Whether it is evaluated.
        enabled: bool = true,
        /// What its wakes ask for, in place of its own words.
        instruction: Option<Template>,
        /// What must also hold.
        when: Option<Condition>,
    }
}
