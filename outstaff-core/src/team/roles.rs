//! The roles that come with Outstaff.

use crate::ids::RoleId;
use crate::permissions::Profile;

words! {
    /// A role of the stock catalog.
    pub enum StockRole {
        /// Keeps work moving, and unblocks teammates.
        Pm = "pm",
        /// Says what to build.
        Product = "product",
        /// Says how to build it.
        Architect = "architect",
        /// Says how it looks and behaves.
        Designer = "designer",
        /// Builds it.
        Developer = "developer",
        /// Reviews teammates' pull requests.
        Reviewer = "reviewer",
        /// Runs it.
        Devops = "devops",
    }
}

impl StockRole {
    /// The stock role of this name, if there is one.
    pub fn of(role: &RoleId) -> Option<Self> {
        Self::ALL.iter().copied().find(|stock| stock.as_str() == role.as_str())
    }

    /// Its name.
    pub const fn id(self) -> RoleId {
        RoleId::from_static(self.as_str())
    }

    /// What its rounds may change.
    pub fn profile(self) -> Profile {
        match self {
            Self::Pm | Self::Reviewer => Profile::Readonly,
            Self::Product | Self::Architect | Self::Designer => Profile::Docs,
            Self::Developer => Profile::Code,
            Self::Devops => Profile::Infra,
        }
    }
}
