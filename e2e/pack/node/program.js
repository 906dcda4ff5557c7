// Usage: node program.js preview|up OPTIONS, where OPTIONS is JSON: {mode, fixedName, printedOutput, pack}.
// It runs an inline program through the Automation API, prints Pulumi's output, and exits 1 if that fails.
const pulumi = require("@pulumi/pulumi");
const k8s = require("@pulumi/kubernetes");

const [operation, optionsText] = process.argv.slice(2);
const options = JSON.parse(optionsText);

async function program() {
  const namespace = "node";
  const settings = new k8s.core.v1.ConfigMap("settings", {
    metadata: { namespace, name: options.fixedName ? "settings" : undefined },
    data: { MODE: options.mode },
  });
  const labels = { app: "web" };
  new k8s.apps.v1.Deployment("web", {
    metadata: { namespace, name: "web" },
    spec: {
      selector: { matchLabels: labels },
      template: {
        metadata: { labels },
        spec: {
          containers: [{
            name: "app",
            image: "app",
            args: options.printedOutput ? [`--settings=${settings.metadata.name}`] : undefined,
            envFrom: [{ configMapRef: { name: settings.metadata.name } }],
          }],
        },
      },
    },
  });
}

async function main() {
  const stack = await pulumi.automation.LocalWorkspace.createOrSelectStack({ projectName: "shop-node", stackName: "dev", program });
  const result = await stack[operation]({ policyPacks: options.pack ? [options.pack] : undefined, color: "never" });
  console.log(result.stdout);
}

main().catch((error) => {
  console.log(error.message);
  process.exit(1);
});
