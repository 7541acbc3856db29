// A word count in four scripts, one of them outside the Basic Multilingual Plane.
import { countWords } from "../count-words.ts";
import { topTen } from "../digests.ts";
import { timed } from "../timed.ts";

export default timed((sc, { data }) => topTen(countWords(sc.textFile(`${data}/world.txt`))));
