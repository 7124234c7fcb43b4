//! The Outstaff office: watches a team's systems and decides who should act.
