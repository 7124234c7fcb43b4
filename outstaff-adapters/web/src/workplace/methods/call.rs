//! One call, and the macro that writes both of its ends from a method's signature.

use std::borrow::Borrow;

use outstaff_core::mail::MailState;
use outstaff_core::pull_request::{MergeMethod, PrState};
use outstaff_core::repository::Access;
use outstaff_core::text::clip;
use outstaff_ports::{PortError, PortResult, Stop};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// A call as it arrives.
pub(in crate::workplace) struct Call {
    pub(in crate::workplace) method: String,
    pub(in crate::workplace) arguments: Map<String, Value>,
    pub(in crate::workplace) stop: Stop,
}

impl Call {
    /// An argument that is left out counts as `null`.
    pub(super) fn take<T: DeserializeOwned>(&mut self, name: &str) -> PortResult<T> {
        serde_json::from_value(self.arguments.remove(name).unwrap_or_default()).map_err(|error| {
            PortError::Refused(format!("The argument `{name}` does not fit: {}.", clip(&error.to_string(), 300)))
        })
    }

    pub(super) fn unknown(&self) -> PortError {
        PortError::Unsupported(format!(
            "That port offers agents no method `{}`. Run the same release of the office and the agent.",
            clip(&self.method, 80)
        ))
    }
}

/// A parameter of a port's method, and what is sent for it.
pub(super) trait Parameter<'a> {
    type Sent: DeserializeOwned;

    fn of(sent: &'a Self::Sent) -> Self;
}

impl<'a, T: ToOwned<Owned: DeserializeOwned> + ?Sized> Parameter<'a> for &'a T {
    type Sent = T::Owned;

    fn of(sent: &'a T::Owned) -> Self {
        sent.borrow()
    }
}

impl<T: Clone + DeserializeOwned> Parameter<'_> for Option<T> {
    type Sent = Self;

    fn of(sent: &Self) -> Self {
        sent.clone()
    }
}

macro_rules! by_value {
    ($($type:ty),+) => {$(
        impl Parameter<'_> for $type {
            type Sent = Self;

            fn of(sent: &Self) -> Self {
                sent.to_owned()
            }
        }
    )+};
}

by_value!(bool, usize, Access, MailState, MergeMethod, PrState, outstaff_ports::Post);

/// Implements a port for `Remote`, and writes `$serve`, which answers those calls from a real one. The methods whose
/// values need more than serde are written out: the agent's ends in the second block.
macro_rules! forward {
    (
        $port:ident as $name:literal, served by $serve:ident {
            $(fn $method:ident($($argument:ident: $type:ty),*) -> $answer:ty;)+
        }
        { $($written_out:tt)* }
    ) => {
        #[async_trait]
        impl $port for Remote {
            $(
                async fn $method(&self, $($argument: $type),*) -> PortResult<$answer> {
                    self.call($name, stringify!($method), json!({ $((stringify!($argument)): $argument),* })).await
                }
            )+

            $($written_out)*
        }

        pub(in crate::workplace) async fn $serve(port: &dyn $port, mut call: Call) -> PortResult<Value> {
            match call.method.as_str() {
                $(
                    stringify!($method) => {
                        $(let $argument: <$type as Parameter>::Sent = call.take(stringify!($argument))?;)*
                        Ok(json!(port.$method($(<$type as Parameter>::of(&$argument)),*).await?))
                    }
                )+
                _ => Err(call.unknown()),
            }
        }
    };
}

pub(super) use forward;
