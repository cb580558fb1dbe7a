/* CBLAS includes this, but needs nothing that configure would find. */
