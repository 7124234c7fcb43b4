//! An Outstaff runtime that follows a script in place of a model.
