import * as aws from "@pulumi/aws";
import type * as pulumi from "@pulumi/pulumi";
import { policyDocument, tlsOnly } from "./iam";
import { namePrefix, type Scope } from "./scope";

/** The events that Karpenter acts on. Sail's pools are on-demand, but other pools on the cluster may use Spot. */
const EVENTS = {
  health: { source: ["aws.health"], "detail-type": ["AWS Health Event"] },
  ec2: {
    source: ["aws.ec2"],
    "detail-type": [
      "EC2 Instance State-change Notification",
      "EC2 Spot Instance Interruption Warning",
      "EC2 Instance Rebalance Recommendation",
      "EC2 Capacity Reservation Instance Interruption Warning",
    ],
  },
};

/** The queue from which Karpenter learns that a node is about to go. It fills once `feeds` exist. */
export function createInterruptionQueue(scope: Scope): { queue: aws.sqs.Queue; feeds: pulumi.Resource[] } {
  const { name, parent, settings, tags } = scope;
  const queue = new aws.sqs.Queue(
    `${name}-interruptions`,
    {
      namePrefix: namePrefix(settings.clusterName, "interruptions", 80),
      // An older warning is about a node that has gone already.
      messageRetentionSeconds: 300,
      sqsManagedSseEnabled: true,
      tags,
    },
    { parent },
  );
  const rules = Object.entries(EVENTS).map(([source, pattern]) => ({
    source,
    rule: new aws.cloudwatch.EventRule(
      `${name}-interruptions-${source}`,
      { namePrefix: namePrefix(settings.clusterName, source, 64), eventPattern: JSON.stringify(pattern), tags },
      { parent },
    ),
  }));
  // A message makes Karpenter drain a node, so only these rules may send one.
  const fromOurRules = {
    Effect: "Allow",
    Principal: { Service: "events.amazonaws.com" },
    Action: "sqs:SendMessage",
    Resource: queue.arn,
    Condition: { ArnEquals: { "aws:SourceArn": rules.map(({ rule }) => rule.arn) } },
  };
  const policy = new aws.sqs.QueuePolicy(
    `${name}-interruptions`,
    { queueUrl: queue.url, policy: policyDocument([fromOurRules, tlsOnly("sqs", [queue.arn])]) },
    { parent },
  );
  const feeds = rules.map(
    ({ source, rule }) =>
      new aws.cloudwatch.EventTarget(
        `${name}-interruptions-${source}`,
        { rule: rule.name, targetId: "karpenter", arn: queue.arn },
        { parent, dependsOn: [policy] },
      ),
  );
  return { queue, feeds };
}
