@id("low-risk")
permit (principal, action, resource)
when { context.intent_risk == "low" && context.coherence_score >= 80 };

@id("enveloped")
permit (principal, action, resource)
when { context.envelope_active && context.coherence_score >= 80 };

@id("cosigned")
permit (principal, action, resource)
when { context.cosigner };

@id("medium-risk")
forbid (principal, action, resource)
when { context.intent_risk == "medium" }
unless { context.cosigner || context.envelope_active };

@id("high-risk")
forbid (principal, action, resource)
when { context.intent_risk == "high" }
unless { context.envelope_active };
