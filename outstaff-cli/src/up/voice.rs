//! A line for each happening: readable, or JSON.

use outstaff_core::office::{Activity, Doing};
use outstaff_core::text::printable;
use serde_json::json;

use crate::output::{DIM, time_of_day};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Voice {
    Words,
    Json,
}

impl Voice {
    pub(crate) fn for_output(json: bool) -> Self {
        if json { Self::Json } else { Self::Words }
    }

    pub(crate) fn tell(self, activity: &Activity) -> String {
        let text = activity.to_string();
        match (self, &activity.what) {
            (Self::Json, _) => {
                let mut line = json!(activity);
                line["text"] = text.into();
                line.to_string()
            }
            (Self::Words, Doing::Step { .. }) => {
                format!("{DIM}{}    {}{DIM:#}", time_of_day(activity.at), printable(&text))
            }
            (Self::Words, _) => format!("{DIM}{}{DIM:#}  {}", time_of_day(activity.at), printable(&text)),
        }
    }

    /// Something that the command itself has to say. The text must be safe to print.
    pub(crate) fn say(self, event: &str, text: &str) -> String {
        match self {
            Self::Words => text.to_owned(),
            Self::Json => json!({ "event": event, "text": text }).to_string(),
        }
    }
}
