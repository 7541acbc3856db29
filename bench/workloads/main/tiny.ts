// A word count so small that starting up is most of it.
import { countWords } from "../count-words.ts";
import { topTen } from "../digests.ts";
import { timed } from "../timed.ts";

export default timed((sc, { data }) => topTen(countWords(sc.textFile(`${data}/tiny.txt`))));
