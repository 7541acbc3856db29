package vonk;

import java.util.*;
import scala.collection.JavaConverters;
import scala.reflect.ClassTag;
import scala.reflect.ClassTag$;

/** Conversions whose source is the same for Scala 2.12 and 2.13. */
final class Scala {
  static final ClassTag BYTES = ClassTag$.MODULE$.apply(byte[].class);
  static final ClassTag INT = ClassTag$.MODULE$.apply(Integer.TYPE);
  static final ClassTag ANY = ClassTag$.MODULE$.apply(Object.class);

  static scala.collection.immutable.List list(List items) {
    scala.collection.immutable.List list = scala.collection.immutable.Nil$.MODULE$;
    for (int i = items.size() - 1; i >= 0; i--) {
      list = new scala.collection.immutable.$colon$colon(items.get(i), list);
    }
    return list;
  }

  static scala.collection.Iterator iterator(Iterator items) {
    return JavaConverters.asScalaIterator(items);
  }

  static List items(scala.collection.Seq sequence) {
    return JavaConverters.seqAsJavaList(sequence);
  }
}
