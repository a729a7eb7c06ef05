//! The stress mode's check that no write barrier is missing.

use super::mark::Marker;
use crate::Value;
use alloc::vec::Vec;

impl Marker<'_> {
    /// Once marking is over, tracing any marked object again must find nothing new.
    pub(super) fn verify(&mut self) {
        let objects: Vec<Value> = self.space.marked_objects().collect();
        let marks = self.space.count_marks();
        for object in objects {
            self.trace(object);
            if let Some(missed) = self.pending.pop() {
                panic!("an old {:?} was given a young {:?} with no barrier", object.heap_type(), missed.heap_type());
            }
        }
        assert!(marks == self.space.count_marks(), "an old object was given a young buffer with no barrier");
    }
}
