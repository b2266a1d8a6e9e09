//! A lease's sealed records, which are bound to its id.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::runner::Runner;
use crate::browser::sealed::Sealed;
use crate::operation::Failure;
use crate::port::Write;

impl Runner {
    pub fn seal(&self, name: &str, value: &impl Serialize) -> Result<Vec<Write>, Failure> {
        self.sealed(name, |sealed, key| sealed.put(key, value))
    }

    pub fn unseal<T: Serialize + DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Failure> {
        self.sealed(name, |sealed, key| sealed.get(key))
    }

    pub fn erase(&self, name: &str) -> Vec<Write> {
        self.sealed(name, |sealed, key| sealed.delete(key))
    }

    fn sealed<T>(&self, name: &str, work: impl FnOnce(Sealed<'_>, &str) -> T) -> T {
        let charter = &self.lease().charter;
        let sealed = Sealed { context: &self.context, records: &self.records, team_id: &charter.owner.team_id };
        work(sealed, &format!("{name}/{}", charter.id))
    }
}
