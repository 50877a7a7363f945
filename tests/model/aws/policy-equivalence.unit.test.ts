import { expect } from "expect";
import { differences } from "../../../provider/model/json";
import { normalPolicy } from "../../../provider/model/aws/policies";
import { writtenLike } from "../../../provider/model/aws/policy-equivalence";

const objects = { Effect: "Allow", Action: ["s3:GetObject", "s3:PutObject"], Resource: ["arn:a/x", "arn:a/y"] };
const list = {
  Effect: "Allow",
  Action: "s3:ListBucket",
  Resource: "arn:a",
  Condition: { StringLike: { "s3:prefix": ["x", "y"] }, Bool: { "aws:SecureTransport": "true" } },
};

function changedPaths(Statement, more = {}) {
  const policy = (document) => normalPolicy({ Version: "2012-10-17", ...document });
  const wanted = policy({ Statement: [objects, list] });
  return differences(wanted, writtenLike(wanted, policy({ Statement, ...more }))).map(({ path }) => path);
}

describe("the comparison of IAM policies", () => {
  const rewritten = {
    "statements in another order": [list, objects],
    "a repeated statement": [objects, list, objects],
    "a statement split by action": [list, ...objects.Action.map((Action) => ({ ...objects, Action }))],
    "a statement split by resource": [list, ...objects.Resource.map((Resource) => ({ ...objects, Resource }))],
    "actions in another order and case": [{ ...objects, Action: ["S3:putobject", "s3:GetObject"] }, list],
    "lists of one": [objects, { ...list, Action: [list.Action], Resource: [list.Resource] }],
    "a Sid": [{ ...objects, Sid: "Objects" }, list],
    "a condition spelled another way": [
      objects,
      { ...list, Condition: { Bool: { "aws:securetransport": true }, StringLike: { "s3:prefix": ["y", "x"] } } },
    ],
  };
  for (const [title, statements] of Object.entries(rewritten)) {
    it(`finds no change in ${title}`, () => expect(changedPaths(statements, { Id: "mine" })).toEqual([]));
  }

  const changed = {
    "Statement[0].Effect": [list, { ...objects, Effect: "Deny" }],
    "Statement[0].Resource[0]": [list, { ...objects, Resource: ["arn:a/X", "arn:a/y"] }],
    "Statement[0].NotAction": [list, { ...objects, NotAction: "s3:*" }],
    "Statement[1].Condition": [{ ...list, Condition: undefined }, objects],
    Statement: [list],
  };
  for (const [path, statements] of Object.entries(changed)) {
    it(`names only ${path} when that is changed too`, () => expect(changedPaths(statements)).toEqual([path]));
  }

  it("tells a value moved to another statement, and another version, from a rewrite", () => {
    const swapped = [
      { ...objects, Resource: list.Resource },
      { ...list, Resource: objects.Resource },
    ];
    expect(changedPaths(swapped)).toEqual(["Statement[0].Resource", "Statement[1].Resource"]);
    expect(changedPaths([list, objects], { Version: "2008-10-17" })).toEqual(["Version"]);
  });
});
