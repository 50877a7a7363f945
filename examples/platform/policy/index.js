const { PolicyPack } = require("@pulumi/policy");
const { policies } = require("pulumi-sail/policy");

new PolicyPack("sail", { policies });
