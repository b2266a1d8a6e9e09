//! A team's secrets and profiles. Each is sealed, beside a summary that tells nothing of its content.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::browser::context::Context;
use crate::browser::records::{Records, put};
use crate::browser::sealed::Sealed;
use crate::browser::{Parcel, Reply};
use crate::egress::HostList;
use crate::operation::bounds::MAX_PROFILE_BYTES;
use crate::operation::{Failure, Name, Slug};
use crate::port::{Millis, Write};
use crate::vault::{Changes, Logins, Profile, Secret};

const SECRETS: Drawer = Drawer("secret");
const PROFILES: Drawer = Drawer("profile");
const MAX_NAMES: usize = 1_000;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum VaultRequest {
    Secrets,
    PutSecret {
        name: Slug,
        secret: Secret,
    },
    DeleteSecret {
        name: Slug,
    },
    /// Only a lease asks this.
    Secret {
        name: Slug,
    },
    Profiles,
    ImportProfile {
        name: Slug,
        logins: Logins,
    },
    DeleteProfile {
        name: Slug,
    },
    /// Makes the profile if need be. Only a lease asks this.
    Profile {
        name: Slug,
    },
    SaveProfile {
        name: Slug,
        edition: Name,
        changes: Changes,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SecretSummary {
    pub name: Slug,
    /// Whether it is the seed of one-time codes.
    pub otp: bool,
    pub hosts: HostList,
    pub updated_at: Millis,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProfileSummary {
    pub name: Slug,
    pub cookies: usize,
    pub origins: usize,
    pub updated_at: Millis,
}

#[derive(Serialize, Deserialize)]
pub struct Edition {
    /// New each time the profile is made, so that a lease cannot bring back one that an admin has deleted.
    pub id: Name,
    pub profile: Profile,
}

#[derive(Clone, Copy)]
pub(super) struct Drawer(pub &'static str);

pub(super) struct Vault<'a>(pub Sealed<'a>);

pub fn serve(context: &Context, records: &Records, team_id: &Name, request: VaultRequest) -> Reply {
    let vault = Vault(Sealed { context, records, team_id });
    Ok(match request {
        VaultRequest::Secrets => Parcel::of(&SECRETS.list::<SecretSummary>(records)),
        VaultRequest::PutSecret { name, secret } => {
            let summary =
                SecretSummary { name, otp: secret.is_otp(), hosts: secret.hosts.clone(), updated_at: context.now() };
            vault.put(SECRETS, &summary.name, &secret, &summary)?;
            Parcel::of(&summary)
        }
        VaultRequest::DeleteSecret { name } => Parcel::of(&vault.delete(SECRETS, &name)),
        VaultRequest::Secret { name } => Parcel::of(&vault.0.get::<Secret>(&SECRETS.key(&name))?),
        VaultRequest::Profiles => Parcel::of(&PROFILES.list::<ProfileSummary>(records)),
        VaultRequest::ImportProfile { name, logins } => {
            let mut edition = vault.edition(&name)?;
            edition.profile.import(logins, context.now());
            if edition.profile.shrink_to(MAX_PROFILE_BYTES) {
                return Err(Failure::too_large(format!("The profile would be larger than {MAX_PROFILE_BYTES} bytes.")));
            }
            Parcel::of(&vault.put_profile(name, &edition)?)
        }
        VaultRequest::DeleteProfile { name } => Parcel::of(&vault.delete(PROFILES, &name)),
        VaultRequest::Profile { name } => Parcel::of(&vault.edition(&name)?),
        VaultRequest::SaveProfile { name, edition, changes } => {
            let stored = vault.0.get::<Edition>(&PROFILES.key(&name))?;
            if let Some(mut edition) = stored.filter(|stored| stored.id == edition) {
                edition.profile.apply(changes, context.now());
                if edition.profile.shrink_to(MAX_PROFILE_BYTES) {
                    (context.host.log)(json!({ "event": "profile_trimmed", "teamId": team_id }));
                }
                vault.put_profile(name, &edition)?;
            }
            Parcel::of(&())
        }
    })
}

impl Drawer {
    pub fn key(self, name: &str) -> String {
        format!("{}/{name}", self.0)
    }

    pub fn list<T: DeserializeOwned>(self, records: &Records) -> Vec<T> {
        records.scan_prefix(&self.key(""), MAX_NAMES).into_iter().rev().collect()
    }
}

impl Vault<'_> {
    pub fn put(
        &self,
        drawer: Drawer,
        name: &Slug,
        content: &impl Serialize,
        summary: &impl Serialize,
    ) -> Result<(), Failure> {
        let key = drawer.key(name);
        if self.0.records.bytes(&key).is_none()
            && drawer.list::<serde::de::IgnoredAny>(self.0.records).len() == MAX_NAMES
        {
            return Err(Failure::too_large(format!("A team may have {MAX_NAMES} {}s. Delete one first.", drawer.0)));
        }
        let mut writes = self.0.put(&key, content)?;
        writes.push(put(key, summary));
        self.0.records.write(writes);
        Ok(())
    }

    pub fn delete(&self, drawer: Drawer, name: &Slug) {
        let key = drawer.key(name);
        self.0.records.write(self.0.delete(&key).into_iter().chain([Write::Delete(key)]).collect());
    }

    fn edition(&self, name: &Slug) -> Result<Edition, Failure> {
        if let Some(edition) = self.0.get(&PROFILES.key(name))? {
            return Ok(edition);
        }
        let edition = Edition { id: self.0.context.new_id(), profile: Profile::default() };
        self.put_profile(name.clone(), &edition).and(Ok(edition))
    }

    fn put_profile(&self, name: Slug, edition: &Edition) -> Result<ProfileSummary, Failure> {
        let Logins { cookies, origins } = edition.profile.logins();
        let summary =
            ProfileSummary { name, cookies: cookies.len(), origins: origins.len(), updated_at: self.0.context.now() };
        self.put(PROFILES, &summary.name, edition, &summary).and(Ok(summary))
    }
}
