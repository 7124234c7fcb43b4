//! The crate's own error, so that `?` takes the database's, git's and the file system's alike.

use outstaff_ports::PortError;

pub(crate) type Outcome<T> = Result<T, Fault>;

#[derive(Clone, Debug)]
pub(crate) struct Fault(pub(crate) PortError);

pub(crate) fn refused(why: impl Into<String>) -> Fault {
    Fault(PortError::Refused(why.into()))
}

pub(crate) fn forbidden(why: impl Into<String>) -> Fault {
    Fault(PortError::Forbidden(why.into()))
}

pub(crate) fn not_found(what: impl Into<String>) -> Fault {
    Fault(PortError::NotFound(what.into()))
}

pub(crate) fn not_set_up(why: impl Into<String>) -> Fault {
    Fault(PortError::NotSetUp(why.into()))
}

impl From<Fault> for PortError {
    fn from(fault: Fault) -> Self {
        fault.0
    }
}

impl From<PortError> for Fault {
    fn from(error: PortError) -> Self {
        Self(error)
    }
}

impl From<sea_orm::DbErr> for Fault {
    fn from(error: sea_orm::DbErr) -> Self {
        Self(outstaff_database::failed_to("use the built-in workplace's database")(error))
    }
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        sea_orm::DbErr::Json(error.to_string()).into()
    }
}

impl From<git2::Error> for Fault {
    fn from(error: git2::Error) -> Self {
        Self(PortError::unavailable("use the built-in forge's repository", error.message()))
    }
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        Self(PortError::unavailable("use the built-in workplace's files", error))
    }
}

impl From<tokio::task::JoinError> for Fault {
    fn from(error: tokio::task::JoinError) -> Self {
        Self(PortError::unavailable("finish a task of the built-in workplace", error))
    }
}
