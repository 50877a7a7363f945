/** The bundler inlines a file that is imported `with { type: "text" }`. */
declare module "*.py" {
  const text: string;
  export default text;
}
