//! Opens and migrates the databases that Outstaff's adapters keep.
