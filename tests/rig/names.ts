// What every rig holds from the start.
export const ACCOUNT = "123456789012";
export const REGION = "us-east-1";
export const ZONES = ["us-east-1a", "us-east-1b", "us-east-1c"];
export const CLUSTER = "data";
export const CLUSTER_ARN = `arn:aws:eks:${REGION}:${ACCOUNT}:cluster/${CLUSTER}`;
export const NODE_GROUP = "management";
export const NODE_ROLE = "KarpenterNodeRole-data";
export const BUCKET = "acme-lake";
export const ACCESS_KEY_ID = "rig-access-key";
export const SECRET_ACCESS_KEY = "rig-secret-key";
