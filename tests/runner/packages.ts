import fs from "node:fs";
import path from "node:path";
import { scratchFolder } from "../support/setup";

/** A build backend that needs nothing from an index. Like setuptools, it leaves files beside the source. */
const BACKEND = `
import pathlib, uuid, zipfile
def build_wheel(folder, *_, **__):
    for leftover in map(pathlib.Path, ["build", "shop.egg-info"]):
        leftover.mkdir(exist_ok=True)
        (leftover / uuid.uuid4().hex).touch()
    with zipfile.ZipFile(f"{folder}/shop-1.0-py3-none-any.whl", "w") as wheel:
        wheel.write("src/shop.py", "shop.py")
        wheel.writestr("shop-1.0.dist-info/METADATA", "Metadata-Version: 2.1\\nName: shop\\nVersion: 1.0\\n")
        wheel.writestr("shop-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr("shop-1.0.dist-info/RECORD", "")
    return "shop-1.0-py3-none-any.whl"
`;

/** The folder of a package `shop`, whose version stays 1.0 while its `PRICE` is edited. */
export function shopPackage() {
  const folder = scratchFolder("my shop");
  const settings = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n';
  fs.writeFileSync(path.join(folder, "pyproject.toml"), settings);
  fs.writeFileSync(path.join(folder, "backend.py"), BACKEND);
  fs.mkdirSync(path.join(folder, "src"));
  const setPrice = (price: number) => fs.writeFileSync(path.join(folder, "src", "shop.py"), `PRICE = ${price}\n`);
  return { folder, setPrice };
}
