//! The colored labels that show the status of a resource.

use askama::Template;
use askama::filters::HtmlSafe;

use crate::deliveries::{Delivery, DeliveryStatus, EndpointStatistics, WaitingReason};
use crate::endpoints::{DisabledReason, Endpoint};
use crate::workflows::{Run, RunStatus, State, Workflow};

#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<span class="badge {{ css_class }}">{{ label }}</span>"#
)]
pub struct Badge {
    css_class: &'static str,
    label: &'static str,
}

impl HtmlSafe for Badge {}

impl Badge {
    fn new(css_class: &'static str, label: &'static str) -> Self {
        Self { css_class, label }
    }

    pub fn for_delivery(delivery: &Delivery) -> Self {
        let is_retrying = delivery.waiting_reason == Some(WaitingReason::Retry);
        match delivery.status {
            DeliveryStatus::Succeeded => Self::new("success", "Delivered"),
            DeliveryStatus::Failed => Self::new("failure", "Failed"),
            DeliveryStatus::Pending if is_retrying => Self::new("warning", "Retrying"),
            DeliveryStatus::Pending => Self::new("neutral", "Pending"),
        }
    }

    pub fn for_endpoint(endpoint: &Endpoint, statistics: &EndpointStatistics) -> Self {
        match endpoint.disabled_reason {
            Some(DisabledReason::Paused) => Self::new("neutral", "Paused"),
            Some(_) => Self::new("failure", "Disabled"),
            None if endpoint.probe_at.is_some() => Self::new("failure", "Down"),
            None if endpoint.failing_since.is_some() => Self::new("warning", "Failing"),
            None if statistics.successes > 0 => Self::new("success", "Healthy"),
            None => Self::new("success", "Active"),
        }
    }

    pub fn for_workflow(workflow: &Workflow) -> Self {
        match workflow.state {
            State::Draft => Self::new("neutral", "Draft"),
            State::Live => Self::new("success", "Live"),
            State::Paused => Self::new("warning", "Paused"),
        }
    }

    pub fn for_run(run: &Run) -> Self {
        match run.status {
            RunStatus::Queued => Self::new("neutral", "Queued"),
            RunStatus::Running => Self::new("neutral", "Running"),
            RunStatus::Succeeded => Self::new("success", "Succeeded"),
            RunStatus::Failed => Self::new("failure", "Failed"),
        }
    }
}
