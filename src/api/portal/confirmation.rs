//! The page that asks the user to confirm a destructive action.

use askama::Template;

use super::form::Form;
use super::response::{HandlerResult, render_form_page};
use crate::crypto::keyring::DEFAULT_GRACE_SECONDS;

struct GracePeriod {
    seconds: i32,
    label: &'static str,
}

const GRACE_PERIODS: [GracePeriod; 4] = [
    GracePeriod {
        seconds: 3600,
        label: "1 hour",
    },
    GracePeriod {
        seconds: DEFAULT_GRACE_SECONDS,
        label: "24 hours",
    },
    GracePeriod {
        seconds: 604_800,
        label: "7 days",
    },
    GracePeriod {
        seconds: 0,
        label: "Expire immediately",
    },
];

#[derive(Template)]
#[template(path = "confirmation.html")]
pub struct Confirmation<'a> {
    pub form: &'a Form,
    /// The path of the affected resource, to which "Cancel" links.
    pub resource_path: &'a str,
    pub resource_name: &'a str,
    /// The form's target, relative to `resource_path`.
    pub action: &'a str,
    /// The heading, and the label of the submit button.
    pub title: &'a str,
    pub warning: &'a str,
    /// Whether the form asks how long a rotated secret stays valid.
    pub has_grace_period: bool,
}

impl Confirmation<'_> {
    pub fn render_page(&self) -> HandlerResult {
        render_form_page(self.title, self.form, self)
    }

    fn is_selected(&self, period: &GracePeriod) -> bool {
        let submitted_seconds = self.form.get("gracePeriodSeconds").parse();
        period.seconds == submitted_seconds.unwrap_or(DEFAULT_GRACE_SECONDS)
    }
}
